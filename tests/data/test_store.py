import os
import shutil
from pathlib import Path

import pytest

from medpodium.data.store import Store, cache_folder, store_archive
from medpodium.io.digests import digest_path
from medpodium.io.errors import FileError
from support.archives import content, pack

FILES = {"set/a.png": b"aaa", "set/notes": b"bbb"}


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return pack(tmp_path / "set.zip", FILES)


@pytest.fixture
def store(archive, tmp_path):
    store = Store(tmp_path / "cache/set")
    store_archive(archive, digest_path(archive), store)
    return store


def test_a_filled_store_does_not_need_its_archive(store, archive):
    archive.unlink()
    assert store_archive(archive, "", store)["source"] == "set.zip"
    assert content(store.files) == FILES


def test_a_move_a_touch_and_litter_change_nothing(store, tmp_path):
    moved = Store(shutil.copytree(store.folder, tmp_path / "elsewhere"))
    (moved.files / "set/a.png").touch()
    (moved.files / ".DS_Store").touch()
    moved.verify()
    assert moved.record == store.record


@pytest.mark.parametrize("change", ["edit", "removal", "addition"])
def test_a_change_is_named_and_left_as_it_is(store, change):
    path = store.files / ("set/new" if change == "addition" else "set/notes")
    if change == "removal":
        path.unlink()
    else:
        path.write_bytes(b"ccc")
        os.utime(path, (1, 1))
    with pytest.raises(FileError, match=f"changed after it was unpacked: set/{path.name}. Delete"):
        store.verify()


def test_a_store_without_its_files_is_filled_again(store, archive):
    shutil.rmtree(store.files)
    assert store.record is None
    store_archive(archive, digest_path(archive), store)
    assert content(store.files) == FILES


def test_an_archive_that_changed_since_planning_is_not_kept(archive, tmp_path):
    digest = digest_path(archive)
    with pytest.raises(FileError, match="changed while the run"):
        store_archive(pack(archive, {"other": b""}), digest, Store(tmp_path / "cache/set"))
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["set.lock"]


def test_the_cache_can_be_moved_but_not_with_each_run(monkeypatch):
    monkeypatch.delenv("MEDPODIUM_DATA_CACHE", raising=False)
    assert cache_folder() == Path.home() / ".cache/medpodium/data"
    monkeypatch.setenv("MEDPODIUM_DATA_CACHE", "~/big")
    assert cache_folder() == Path.home() / "big"
    monkeypatch.setenv("MEDPODIUM_DATA_CACHE", "big")
    with pytest.raises(FileError, match="absolute"):
        cache_folder()
