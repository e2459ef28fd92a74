import numpy as np
import pandas as pd
import pytest
from PIL import Image

from medpodium.phantoms.hrdc import write_hrdc

TITLES = ["Hypertensive", "Hypertensive Retinopathy"]


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    """Each task's labels by file name, and its folder of images."""
    root = tmp_path_factory.mktemp("hrdc")
    write_hrdc(np.random.default_rng(0), root / "data", root / "teams", 24, (48, 64))
    tasks = []
    for number, title in enumerate(TITLES, 1):
        folder = root / "data" / f"{number}-{title} Classification"
        table = folder / "2-Groundtruths" / f"HRDC {title} Classification Training Labels.csv"
        labels = pd.read_csv(table, index_col="Image")[title]
        tasks.append((labels, folder / "1-Images/1-Training Set"))
    return tasks


def test_names_are_hex_and_close_ones_share_a_label(tasks):
    for labels, folder in tasks:
        assert list(labels.index) == sorted(path.name for path in folder.iterdir())
        assert len(labels) == 24
        assert labels.index.str.fullmatch(r"[0-9a-f]{8}\.png").all()
        gaps = np.diff([int(name[:8], 16) for name in labels.index])
        assert (gaps <= 3).any()
        assert not np.diff(labels)[gaps <= 3].any()
        assert gaps[gaps > 3].min() > 100
    assert {"00002e15.png", "00003578.png"} <= {*tasks[0][0].index, *tasks[1][0].index}


def test_the_tasks_share_exactly_the_hypertensive_pictures(tasks):
    (hypertension, first), (retinopathy, second) = tasks
    shared = set(hypertension.index) & set(retinopathy.index)
    assert shared == set(hypertension.index[hypertension == 1])
    assert all((first / name).read_bytes() == (second / name).read_bytes() for name in shared)


def test_some_fields_have_a_black_border(tasks):
    lit = [np.array(Image.open(path)).any(axis=(0, 2)).mean() for path in tasks[0][1].iterdir()]
    assert min(lit) < 0.9
    assert np.median(lit) == 1
