from pathlib import Path

import pytest

from medpodium.config.download import Download
from medpodium.config.resolve import load_config
from medpodium.data.store import store_archive
from medpodium.io.errors import InputError
from medpodium.workflow.plan import plan_run
from support.archives import pack
from support.workflow import ROOT, Project

TASKS = {"erdes": "pvd_vs_rd", "qata": "detection", "hrdc": "retinopathy", "feta": "segmentation"}


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEDPODIUM_DATA_CACHE", str(tmp_path / "cache"))
    (tmp_path / "folder").mkdir()
    (tmp_path / "set.rar").touch()

    def load(name, **keys):
        tasks = {TASKS[name]: {"methods": {"m": {"baseline": "majority"}}}}
        Project(tmp_path).configure({name: {"tasks": tasks, **keys}})
        return plan_run(load_config([Path("my.yaml")], ROOT / "config/benchmarks"))[name]

    return load


@pytest.mark.parametrize(
    ("name", "host"), [("erdes", "zenodo.org"), ("qata", "Kaggle"), ("feta", "Synapse")]
)
def test_planning_a_download_touches_no_cache_and_shows_no_address(load, name, host):
    plan = load(name, data="download")
    plan.check_files()
    assert host in plan.benchmark.data.origin.source
    assert "download" not in plan.description()["definition"]
    assert not Path("cache").exists()


def test_the_digest_follows_the_archive_and_an_edited_cache_stops_the_plan(load):
    archive = pack(Path("set.zip"), {"sub-1/anat/sub-1_dseg.nii": b"one"})
    before = load("feta", data="set.zip").data
    digest, delivery = before.digest, before.deliveries["data"]
    store_archive(archive, delivery.key, delivery.store)
    assert load("feta", data="set.zip").data.digest == digest
    (delivery.store.files / "sub-1/anat/sub-1_dseg.nii").write_text("edited")
    with pytest.raises(InputError, match="changed after it was unpacked"):
        load("feta", data="set.zip").check_files()
    pack(archive, {"sub-1/anat/sub-1_dseg.nii": b"two"})
    after = load("feta", data="set.zip").data
    assert after.digest != digest
    assert after.deliveries["data"].store.record is None


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"data": "download"}, r"Register at https://codalab\S+, get it there, and give the arch"),
        ({"data": "set.rar"}, r"'data' must be a folder or an archive \(.zip"),
        ({"test": "set.rar"}, "'test' must be a folder or an archive"),
        ({"test": "fodler"}, "Did you mean .*folder"),
        ({"data": "folder", "test": "./folder"}, "leave 'data' out"),
        ({"data": "demo", "test": "folder"}, "made up"),
        ({"test": "folder", "folds": 3}, "'folds' has no effect"),
    ],
)
def test_sources_that_cannot_be_used(load, keys, cause):
    with pytest.raises(InputError, match=cause):
        load("hrdc", **keys)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "give one of"),
        ({"kaggle": "a/b", "synapse": "syn1"}, "give one of"),
        ({"files": {"url": "https://example.org/a.zip"}, "version": 1}, "'version' is for"),
        ({"files": {"url": "https://example.org/"}}, "ends in a file's name"),
        ({"files": {"url": "a.zip"}}, "http or https"),
        ({"files": {"url": "https://me:word@example.org/a.zip"}}, "password"),
        ({"files": {"url": "https://example.org/a.zip", "checksum": "abc"}}, "should match"),
        ({"files": [{"url": f"https://example.org/{n}/a.zip"} for n in "12"]}, "same name"),
    ],
)
def test_downloads_that_are_stated_wrongly(fields, cause):
    with pytest.raises(ValueError, match=cause):
        Download.model_validate(fields)
