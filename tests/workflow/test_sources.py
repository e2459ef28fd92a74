"""From a download or an archive to the cases, and from a private test set to the report."""

import hashlib
import shutil

import numpy as np
import pytest
import yaml
from PIL import Image

from support.archives import content, pack
from support.server import serving
from support.workflow import ROOT, Project

pytestmark = pytest.mark.workflow


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDPODIUM_DATA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


def test_erdes_is_downloaded_once_for_all_runs(tmp_path, cache):
    lists = {"train": "Normal/a.mp4,0\nRD/b.mp4,1", "test": "Normal/c.mp4,0\nRD/d.mp4,1"}
    splits = {f"splits/pvd_vs_rd/{side}.csv": f"path,label\n{rows}" for side, rows in lists.items()}
    clips = {f"clips/{name}.mp4": name for name in ("Normal/a", "RD/b", "Normal/c", "RD/d")}
    tasks = {"pvd_vs_rd": {"methods": {"m": {"baseline": "majority"}}}}
    config = {"erdes": {"definition": "../erdes.yaml", "data": "download", "tasks": tasks}}
    first, second = (Project(tmp_path / name).configure(config) for name in ("first", "second"))
    target, inventory = "results/erdes/cases.csv", "results/work/erdes/inventory.csv"
    with serving() as host:
        definition = yaml.safe_load((ROOT / "config/benchmarks/erdes.yaml").read_text())
        for name, files in {"splits.zip": splits, "clips.zip": clips}.items():
            host.files[f"/{name}"] = pack(tmp_path / name, files).read_bytes()
        checksum = f"md5:{hashlib.md5(host.files['/splits.zip']).hexdigest()}"
        definition["download"]["files"] = [
            {"url": f"{host.url}/splits.zip", "checksum": checksum},
            {"url": f"{host.url}/clips.zip?token=s3cret"},
        ]
        (tmp_path / "erdes.yaml").write_text(yaml.safe_dump(definition))
        output = first.run(target)
    assert "clips.zip: 100%" in output
    assert "s3cret" not in f"{output}{content(first.folder)}{content(cache)}"
    cases = first.table("erdes/cases.csv")
    assert cases[["case", "split", "image", "used"]].to_numpy().tolist() == [
        ["a", "train", "clips/Normal/a.mp4", True],
        ["b", "train", "clips/RD/b.mp4", True],
        ["c", "test", "clips/Normal/c.mp4", True],
        ["d", "test", "clips/RD/d.mp4", True],
    ]

    (clip,) = cache.rglob("a.mp4")
    unpacked = clip.stat().st_ctime_ns
    second.run(inventory)  # with the server gone
    assert clip.stat().st_ctime_ns == unpacked
    assert (second.folder / inventory).read_bytes() == (first.folder / inventory).read_bytes()
    assert first.planned(target) == {}

    shutil.rmtree(cache)
    assert first.planned(target)["download"] == 1
    assert not cache.exists()


def write_set(folder, rows, seed):
    """A table of cases with a picture each. The first picture is the same in all sets."""
    folder.mkdir(parents=True)
    lines = ["case,label,image"]
    for number, (case, label) in enumerate(rows.items()):
        noise = np.random.default_rng([seed * bool(number), number]).integers(256, size=(8, 8))
        Image.fromarray(noise.astype(np.uint8)).resize((64, 64)).save(folder / f"{case}.png")
        lines.append(f"{case},{label},{case}.png")
    (folder / "cases.csv").write_text("\n".join(lines))


def test_an_archive_trains_and_a_private_archive_is_scored(tmp_path, cache):
    write_set(tmp_path / "public/top", {"copy": "a", "n1": "b", "n2": "b", "n3": "a"}, seed=1)
    write_set(tmp_path / "private", {"hush1": "a", "n1": "a", "hush2": "a", "hush3": "b"}, seed=2)
    tasks = {"kind": {"methods": {"m": {"baseline": "majority"}}}}
    own = {"definition": "own.yaml", "data": "public.zip", "test": "hush.tgz", "tasks": tasks}
    project = Project(tmp_path / "project").configure({"own": own}, resamples=100)
    (project.folder / "own.yaml").write_text(
        "{title: Own, cases: cases.csv, modality: photo,"
        " tasks: {kind: {kind: classification, classes: [a, b]}}}"
    )
    pack(project.folder / "public.zip", content(tmp_path / "public"))
    pack(tmp_path / "hush.tar.gz", content(tmp_path / "private")).rename(
        project.folder / "hush.tgz"
    )
    target = "results/report/index.html"
    project.run(target)

    cases = project.table("own/cases.csv").set_index("case")
    assert list(cases.index[cases["split"] == "test"]) == ["hush1", "hush2", "hush3", "n1"]
    assert list(cases.index[~cases["used"]]) == ["copy"]
    assert list(cases["image"][["n1", "n1.training"]]) == ["test/n1.png", "data/top/n1.png"]
    assert "unreadable_image" not in set(project.table("own/audit.csv")["check"])
    # The training set's majority is b, which one test case of four has.
    assert list(project.table("own/kind/leaderboard.csv")["accuracy"]) == [0.25]
    page = (project.folder / target).read_text()
    assert "own test set" in page
    assert "hush" not in f"{page}{content(cache)}"
    assert str(tmp_path) not in (project.results / "own/cases.csv").read_text()

    moved = Project(project.folder.rename(tmp_path / "moved"))
    assert moved.planned(target) == {}
