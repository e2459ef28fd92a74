import pytest

from medpodium.io.errors import InputError
from medpodium.phantoms import demo
from medpodium.phantoms.demo import draw_benchmark


def test_data_and_submissions_are_all_that_is_left(tmp_path):
    (tmp_path / "data").mkdir()  # a workflow may have made it
    draw_benchmark("hrdc", tmp_path, seed=0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "submissions"]
    assert len(list(tmp_path.glob("data/*/1-Images/1-Training Set/*.png"))) == 2 * 72


def test_an_unknown_layout_gets_a_suggestion(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'feta'"):
        draw_benchmark("fetal", tmp_path, seed=0)


def test_existing_data_is_never_replaced(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "mine.txt").write_text("mine")
    with pytest.raises(InputError, match="is not empty"):
        draw_benchmark("qata", tmp_path, seed=0)
    assert [path.name for path in tmp_path.rglob("*")] == ["data", "mine.txt"]


def test_a_drawing_that_fails_leaves_nothing(tmp_path, monkeypatch):
    def fill_the_disk(rng, data, submissions):
        data.mkdir()
        raise OSError("no space left")

    monkeypatch.setitem(demo._WRITERS, "qata", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        draw_benchmark("qata", tmp_path, seed=0)
    assert not any(tmp_path.iterdir())


SMALL = {
    "erdes": {"normal": 3, "pvd": 3, "each_rd": 3, "sides": (32, 32), "frames": (3, 3)},
    "qata": {"covid": 2, "train": 0, "test": 2, "group1": 1, "each_group2": 0},
    "hrdc": {"images": 4, "sides": (48, 48)},
    "feta": {"subjects": 2, "side": 24},
}


@pytest.mark.parametrize("layout", SMALL)
def test_the_seed_alone_decides_the_bytes(layout, tmp_path, monkeypatch):
    write = demo._WRITERS[layout]
    monkeypatch.setitem(demo._WRITERS, layout, lambda *given: write(*given, **SMALL[layout]))

    def contents(name, seed):
        draw_benchmark(layout, tmp_path / name, seed)
        files = [path for path in (tmp_path / name).rglob("*") if path.is_file()]
        return {path.relative_to(tmp_path / name): path.read_bytes() for path in files}

    assert contents("first", 1) == contents("again", 1) != contents("other", 2)
