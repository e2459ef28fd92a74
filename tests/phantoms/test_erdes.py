from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from medpodium.phantoms.erdes import write_erdes
from medpodium.phantoms.eye import Finding
from medpodium.phantoms.screen import draw_raw_eye

av = pytest.importorskip("av")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("erdes")
    write_erdes(np.random.default_rng(0), root / "data", root / "teams", 9, 6, 6, (32, 48), (3, 5))
    return root


def read_lists(splits):
    tables = {(p.parent.name, p.stem): pd.read_csv(p) for p in splits.glob("*/*.csv")}
    return pd.concat(tables, names=["task", "split"]).reset_index(["task", "split"])


def test_every_list_gives_each_folder_its_official_prefix_and_label(root, samples):
    def kinds(splits):
        lists = read_lists(splits)
        lists["path"] = lists["path"].str.replace(r"_\d{5}\.mp4$", "", regex=True)
        return set(lists.itertuples(index=False))

    assert kinds(root / "data/splits") == kinds(samples / "erdes/splits")


def test_the_one_leak_is_a_test_clip_copied_into_one_training_list(root):
    lists = read_lists(root / "data/splits")
    assert not lists.duplicated(["task", "path"]).any()
    names = defaultdict(list)
    for path in sorted(set(lists["path"])):
        names[(root / "data/clips" / path).read_bytes()].append(path)
    [(original, copy)] = [same for same in names.values() if len(same) > 1]
    places = lists.groupby("path")[["task", "split"]].apply(lambda rows: rows.to_numpy().tolist())
    assert places[copy] == [["normal_vs_rd", "train"]]
    assert ["normal_vs_rd", "test"] in places[original]


def test_clips_are_h264_of_the_size_asked_for(root):
    shapes = []
    for path in (root / "data/clips").rglob("*.mp4"):
        with av.open(path) as container:
            assert container.streams.video[0].codec_context.name == "h264"
            shapes.append(np.shape([f.to_ndarray(format="gray") for f in container.decode()]))
    frames, heights, widths = np.array(shapes).T
    assert len(shapes) == 9 + 6 + 4 * 6 + 1
    assert set(frames) == {3, 4, 5}
    assert {*heights, *widths} <= set(range(32, 49))
    assert 0 < (heights != widths).mean() < 0.3


def test_submissions_answer_the_test_list(root):
    for task, rows in read_lists(root / "data/splits").query("split == 'test'").groupby("task"):
        answers = pd.read_csv(root / "teams" / task / "careful.csv", dtype=str)
        assert set(answers["case"]) == {Path(path).stem for path in rows["path"]}


def test_the_box_of_a_raw_clip_holds_all_that_moves():
    clip, (x0, y0, x1, y1) = draw_raw_eye(np.random.default_rng(0), 6, 64, Finding.NORMAL)
    rows, columns = np.ptp(clip, axis=0).nonzero()
    moving = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert moving == pytest.approx((x0, y0, x1, y1), abs=1)
    assert clip[0].size > 1.5 * (x1 - x0) * (y1 - y0)
