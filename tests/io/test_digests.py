import os

import pytest

from medpodium.io import digests


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(digests, "_SETTLED_NS", 0)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.png").write_text("abc")
    return tmp_path / "data"


def test_a_digest_is_the_start_of_sha256_and_blank_for_an_absent_file(folder):
    assert digests.digest_files(folder, ["a.png", "b.png"]) == {
        "a.png": "ba7816bf8f01cfea414140de",  # FIPS 180's example
        "b.png": "",
    }


def test_an_unchanged_file_is_not_read_again(folder, monkeypatch):
    first = digests.digest_path(folder)
    monkeypatch.setattr(digests, "digest_file", pytest.fail)
    assert digests.digest_path(folder) == first


def test_content_and_names_count_and_times_do_not(folder):
    path, first = folder / "a.png", digests.digest_path(folder)
    os.utime(path, (1, 1))
    assert digests.digest_path(folder) == first
    stamp = path.stat().st_ctime_ns
    while path.stat().st_ctime_ns == stamp:
        path.write_text("abd")
        os.utime(path, (1, 1))
    second = digests.digest_path(folder)
    path.rename(folder / "b.png")
    assert len({first, second, digests.digest_path(folder)}) == 3
