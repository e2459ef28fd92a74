import hashlib
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from medpodium.io.errors import InputError
from support.archives import content, pack

FILES = {"set/a b.bin": random.Random(0).randbytes(4000)}
ZIP = "/set.zip"


@pytest.fixture
def file(host, tmp_path):
    host.files[ZIP] = pack(tmp_path / "set.zip", FILES).read_bytes()
    return {"url": f"{host.url}{ZIP}?token=s3cret"}


def refused(fetch, store, file, cause, **source):
    with pytest.raises(InputError, match=cause) as error:
        fetch(files=file, **source)
    assert "s3cret" not in str(error.value)
    assert not store.folder.exists()


def test_files_end_up_in_one_folder_and_are_recorded(fetch, host, store, file, tmp_path, capfd):
    host.files["/more.tar.gz"] = pack(tmp_path / "more.tar.gz", {"set/b": b"b"}).read_bytes()
    host.files["/été 1.csv"] = b"abc"
    table = {"url": f"{host.url}/été 1.csv", "checksum": "md5:900150983CD24FB0D6963F7D28E17F72"}
    record = fetch(files=[file, {"url": f"{host.url}/more.tar.gz"}, table])
    assert content(store.files) == FILES | {"set/b": b"b", "été 1.csv": b"abc"}
    assert record["checksums"]["set.zip"] == f"sha256:{hashlib.sha256(host.files[ZIP]).hexdigest()}"
    shown = capfd.readouterr()
    assert "set.zip: 100%" in shown.err
    assert "s3cret" not in str(shown) + str(content(tmp_path))
    assert not store.beside("partial").exists()


def test_two_archives_cannot_hold_the_same_file(fetch, host, store, file):
    host.files["/again.zip"] = host.files[ZIP]
    refused(fetch, store, [file, {"url": f"{host.url}/again.zip"}], "two of the files hold")


def test_runs_share_one_download_even_at_the_same_time(fetch, host, file):
    with ThreadPoolExecutor(3) as pool:
        records = list(pool.map(lambda project: fetch(project, files=file), "abc"))
    assert records == [fetch("later", files=file)] * 3
    assert len(host.seen) == 1


def test_a_web_page_is_refused_and_not_kept(fetch, host, store, file):
    host.faults[ZIP] = ["page"]
    refused(fetch, store, file, "is a web page")
    assert content(store.beside("partial")) == {}


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize("sent", ["half", "page"])
def test_a_wrong_file_is_refused_by_checksum_or_format(fetch, host, store, file, known, sent):
    whole = host.files[ZIP]
    file |= {"checksum": f"md5:{hashlib.md5(whole).hexdigest()}"} if known else {}
    host.files[ZIP] = whole[:2000] if sent == "half" else b"<html>Oops</html>"
    refused(fetch, store, file, "does not have the checksum" if known else "damaged, cut short")
    assert not list(store.folder.parent.rglob("set.zip"))
    host.files[ZIP] = whole
    fetch(files=file)
    assert content(store.files) == FILES


def test_busy_servers_and_dropped_connections_are_tried_again(fetch, host, store, file, waits):
    host.faults[ZIP] = [429, 503, "drop"]
    fetch(files=file)
    assert content(store.files) == FILES
    assert host.ranges(ZIP) == [None, None, None, f"bytes={len(host.files[ZIP]) // 2}-"]
    assert waits == [7, 5, 2]  # as the server asks; the second wait; the first, after progress


def test_a_line_that_keeps_dropping_still_gets_there(fetch, host, store, file):
    host.faults[ZIP] = ["drop"] * 10
    fetch(files=file)
    assert content(store.files) == FILES


@pytest.mark.parametrize("status", [429, 503])
def test_the_next_run_goes_on_where_one_gave_up(fetch, host, store, file, status):
    host.faults[ZIP] = ["drop", *[status] * 5]
    refused(fetch, store, file, f"in 6 attempts: the server answered {status}. Run again")
    fetch(files=file)
    assert host.ranges(ZIP)[-1] == f"bytes={len(host.files[ZIP]) // 2}-"
    assert content(store.files) == FILES


def test_a_server_without_ranges_starts_over(fetch, host, store, file):
    host.faults[ZIP] = ["drop", "no ranges"]
    fetch(files=file)
    assert content(store.files) == FILES


@pytest.mark.parametrize("tags", [True, False])
def test_two_editions_are_never_joined(fetch, host, store, tags):
    file = {"url": f"{host.url}/a.csv"}
    host.tags, host.files["/a.csv"], host.faults["/a.csv"] = tags, b"old old", ["drop", 404]
    refused(fetch, store, file, "answered 404")
    host.files["/a.csv"] = b"new new"
    fetch(files=file)
    assert content(store.files) == {"a.csv": b"new new"}


def test_a_part_that_is_too_long_is_given_up(fetch, store, file):
    store.beside("partial").mkdir(parents=True)
    (store.beside("partial") / "set.zip.part").write_bytes(bytes(9000))
    fetch(files=file)
    assert content(store.files) == FILES


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(404, "answered 404"), (403, "by hand from the page"), ("huge", "more than the limit of")],
)
def test_what_will_not_pass_is_refused_at_once(fetch, host, store, file, fault, cause):
    host.faults[ZIP] = [fault]
    refused(fetch, store, file, cause, page="the page")
    assert len(host.seen) == 1


def test_an_entry_that_points_outside_is_refused(fetch, host, store, file, tmp_path):
    host.files[ZIP] = pack(tmp_path / "bad.zip", {"../../stray": b""}).read_bytes()
    refused(fetch, store, file, "points outside")
    assert not list(tmp_path.rglob("stray"))


def test_a_later_download_is_held_to_the_records(fetch, host, store, file, tmp_path):
    first = fetch(files=file)
    shutil.rmtree(store.folder)
    assert fetch(files=file) == first
    shutil.rmtree(store.folder)
    host.files[ZIP] = pack(tmp_path / "new.zip", {"set/a b.bin": b"new"}).read_bytes()
    refused(fetch, store, file, r"not what it was .* delete \S*cache/set.json,", project="two")
    shutil.rmtree(store.folder.parent)
    refused(fetch, store, file, r"delete \S*one/download.json,")
    assert fetch("two", files=file)["content"] != first["content"]
    with pytest.raises(InputError, match="not what it was"):  # though the cache is filled
        fetch(files=file)
    (tmp_path / "one/download.json").unlink()
    assert fetch(files=file) == fetch("two", files=file)
