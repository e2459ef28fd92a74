import pytest

from medpodium.audit.findings import is_partial
from medpodium.io.errors import InputError
from support.auditing import OUTLINING, SORTING, audited, dropped, row, said

FOUR = [row(f"{side}{n}", side, truth=str(n)) for side in ("train", "test") for n in (0, 1)]


def counted(**counts):
    return {"t": SORTING | {"counts": counts}}


def test_a_whole_copy_has_no_finding():
    cases, findings = audited(FOUR, tasks=counted(train=[1, 1], test=2, all=4))
    assert cases["used"].all()
    assert findings.empty
    assert not is_partial(findings, "t")


def test_the_right_total_with_wrong_classes_is_partial():
    _, findings = audited(FOUR, tasks=counted(train=2, test=[2, 0]))
    (detail,) = findings["detail"]
    assert detail.startswith("The test set has 1 + 1 cases, and the official one 2 + 0.")
    assert is_partial(findings, "t")
    assert not is_partial(findings, "other")


def test_dropping_a_leak_leaves_the_copy_whole_but_may_take_a_class():
    _, findings = audited(FOUR, [("train1", "test1")], tasks=counted(train=2, test=2))
    assert not is_partial(findings, "t")
    assert "The train set has no 'ill'." in findings["detail"].tolist()


def test_drawn_folds_in_place_of_official_splits_are_not_comparable():
    how = {"evaluation": "cross_validation", "folds": 2}
    _, findings = audited(FOUR, tasks=counted(train=2, test=2), **how)
    (detail,) = findings["detail"]
    assert "set aside" in detail
    assert is_partial(findings, "t")


def test_a_missing_file_is_named_and_left_out_of_the_count():
    cases, findings = audited([*FOUR, row("x", "test", image_digest="")], tasks=counted(test=3))
    assert dropped(cases) == {"x": "missing_file"}
    assert findings["check"].tolist() == ["count", "missing_file"]
    assert findings["detail"][1].startswith("x.png is missing")


def test_labels_without_images_are_enough_but_not_a_missing_mask():
    rows = [row(c, "test", image_digest="", truth=f"m{c}.png", truth_digest=c) for c in "ab"]
    rows.append(row("c", "test", image_digest="", truth="mc.png", truth_digest=""))
    cases, findings = audited(rows, tasks={"t": OUTLINING})
    assert dropped(cases) == {"c": "missing_file"}
    assert cases["group"].tolist() == ["a", "b", "c"]
    assert findings["check"].tolist() == ["missing_file", "content_not_checked"]
    assert findings["detail"][0].startswith("mc.png is missing")


def test_files_that_cannot_be_opened_stay_and_are_no_copies_of_each_other():
    cases, findings = audited([each | {"image_digest": "unreadable"} for each in FOUR])
    assert cases["used"].all()
    assert len(said(findings, "unreadable_image")) == len(findings) == 4


def test_users_columns_pass_through_whatever_their_names():
    own = {"patient": "p", "picture": "x", "label": "y", "side": "left"}
    cases, findings = audited([each | own for each in FOUR])
    assert cases[list(own)].to_dict("records") == [own] * 4
    assert findings.empty


@pytest.mark.parametrize(
    ("rows", "how", "message"),
    [
        ([row("a")], {}, "no official test set"),
        ([row("a", "train"), row("b", "test", image_digest="")], {}, "with all its files"),
        ([row("a", truth_digest="")], {"evaluation": "cross_validation"}, "with all its files"),
        ([row("a")], {"evaluation": "holdout"}, "'test_share' of 0.2 holds none"),
    ],
)
def test_nothing_to_score_stops_the_run(rows, how, message):
    with pytest.raises(InputError, match=message):
        audited(rows, **how)
