from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from medpodium.report.svg import Axis, Rows, short_labels

LONG = "University_of_Somewhere_{}_ensemble_with_augmentation"


@given(st.lists(st.text("ab_", max_size=30).map(LONG.format), unique=True, max_size=8))
def test_shortened_names_stay_distinct(names):
    assert len(set(short_labels(names))) == len(names)


def test_a_shortened_name_keeps_the_part_that_tells_it_from_the_others():
    names = [LONG.format(network) for network in ("unet", "vnet")]
    [label] = short_labels(names[:1], among=names)
    assert "_unet_" in label
    assert len(label) <= 30


def test_ticks_are_round_and_lie_where_their_values_do():
    assert Axis(-0.5, 1.5, 0, 200).ticks(4) == [
        (0, "−0.5"),
        (50, "0.0"),
        (100, "0.5"),
        (150, "1.0"),
        (200, "1.5"),
    ]


@given(st.text(max_size=20))
def test_any_name_gives_well_formed_svg(name):
    root = ElementTree.fromstring(Rows([name]).markup(name))
    [text] = root
    assert len(text) == 0
    assert text.text == name or not name or not name.isprintable()
