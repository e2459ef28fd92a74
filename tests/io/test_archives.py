import os
import random
import tarfile

import pytest

from medpodium.io.archives import is_archive, list_archive, unpack
from medpodium.io.errors import FileError
from support.archives import content, pack

FILES = {"set/é à.png": b"one", "set/deep/b.csv": random.Random(0).randbytes(3000)}
KINDS = ["a.zip", "a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz"]


def refused(archive, cause, **limits):
    with pytest.raises(FileError, match=cause) as error:
        unpack(archive, archive.parent / "out", **limits)
    assert error.value.path == archive
    assert list(archive.parent.iterdir()) == [archive]


def test_archives_are_told_by_name(tmp_path):
    (tmp_path / "folder.zip").mkdir()
    names = ["A.ZIP", "a.tgz", "a.tar.xz", "a.nii.gz", "zip", "folder.zip"]
    assert [is_archive(tmp_path / name) for name in names] == [True] * 3 + [False] * 3


@pytest.mark.parametrize("name", KINDS)
def test_the_folder_holds_the_archive_and_nothing_older(tmp_path, name):
    unpack(pack(tmp_path / name, {"old": b""}), tmp_path / "out")
    unpack(pack(tmp_path / name, FILES), tmp_path / "out")
    assert content(tmp_path / "out") == FILES


@pytest.mark.parametrize("name", KINDS[:2])
def test_a_listing_leaves_litter_out(tmp_path, name):
    files = ["./b/x.png", "a\\y.png", "__MACOSX/b/x.png", "b/._x.png", "b/Thumbs.db"]
    assert list_archive(pack(tmp_path / name, dict.fromkeys(files, b""))) == ["a/y.png", "b/x.png"]


@pytest.mark.parametrize("raw", ["é".encode(), "e\u0301".encode(), "é".encode("cp437")])
def test_accents_without_the_flag_for_utf8(tmp_path, raw):
    archive = pack(tmp_path / "a.zip", {"Q" * len(raw) + ".png": b""})
    archive.write_bytes(archive.read_bytes().replace(b"Q" * len(raw) + b".png", raw + b".png"))
    assert list_archive(archive) == ["é.png"]


@pytest.mark.parametrize("name", KINDS)
def test_half_a_file_or_a_web_page_is_refused(tmp_path, name):
    archive = pack(tmp_path / name, FILES)
    for broken in (archive.read_bytes()[:2048], b"<html>503</html>", b""):
        archive.write_bytes(broken)
        refused(archive, "damaged, cut short, or no archive")


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.tar.bz2", "a.tar.xz"])
def test_a_flipped_bit_is_refused(tmp_path, name):
    archive = pack(tmp_path / name, FILES)
    broken = bytearray(archive.read_bytes())
    broken[len(broken) // 2] ^= 1
    archive.write_bytes(broken)
    refused(archive, "damaged")


def test_a_failure_keeps_the_older_folder(tmp_path):
    unpack(pack(tmp_path / "a.zip", FILES), tmp_path / "out")
    with pytest.raises(FileError):
        unpack(pack(tmp_path / "a.tar", {"a": b"", "../b": b""}), tmp_path / "out")
    assert content(tmp_path / "out") == FILES


@pytest.mark.parametrize("name", KINDS[:2])
@pytest.mark.parametrize("entry", ["../x", "a/../../x", "..\\x", "{tmp}/x", "C:\\x"])
def test_an_entry_that_points_outside_is_refused(tmp_path, name, entry):
    refused(pack(tmp_path / name, {entry.format(tmp=tmp_path): b""}), "points outside")


@pytest.mark.parametrize("name", KINDS[:2])
def test_links_must_stay_inside(tmp_path, name):
    for links in ({"up": ".."}, {"up": str(tmp_path)}, {"a/b": "..", "c": "a/b/.."}):
        refused(pack(tmp_path / name, FILES, links=links), "points outside")
    refused(pack(tmp_path / name, {"up/x": b""}, {"up": ".."}), "two entries named 'up'")
    unpack(pack(tmp_path / name, FILES, links={"set/same": "é à.png"}), tmp_path / "out")
    assert (tmp_path / "out/set/same").read_bytes() == b"one"


def test_hard_links_and_programs_survive(tmp_path):
    (tmp_path / "run").write_text("#!/bin/sh")
    (tmp_path / "run").chmod(0o755)
    (tmp_path / "twin").hardlink_to(tmp_path / "run")
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        tar.add(tmp_path / "run", "run")
        tar.add(tmp_path / "twin", "twin")
    unpack(tmp_path / "a.tar", tmp_path / "out")
    assert (tmp_path / "out/twin").read_text() == "#!/bin/sh"
    assert os.access(tmp_path / "out/run", os.X_OK)


def test_an_encrypted_zip_is_refused(tmp_path):
    archive = pack(tmp_path / "a.zip", {"a": b""})
    raw = bytearray(archive.read_bytes())
    raw[raw.index(b"PK\x01\x02") + 8] |= 1
    archive.write_bytes(raw)
    refused(archive, "encrypted")


@pytest.mark.parametrize("name", KINDS[:2])
def test_limits_can_be_lowered(tmp_path, name):
    refused(pack(tmp_path / name, FILES), "limit of 3,002 bytes", most_bytes=3002)
    refused(tmp_path / name, "limit of 1 entries", most_entries=1)
    unpack(tmp_path / name, tmp_path / "out", most_bytes=3003, most_entries=2)


def test_an_absurd_size_is_refused_from_the_header(tmp_path):
    info = tarfile.TarInfo("huge")
    info.size = 10**15
    (tmp_path / "a.tar").write_bytes(info.tobuf())
    refused(tmp_path / "a.tar", "limit of 1,000,000,000,000 bytes")
