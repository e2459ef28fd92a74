import pytest
from hypothesis import given
from hypothesis import strategies as st

from medpodium.io.bundles import read_bundle, read_header, write_bundle
from medpodium.io.errors import FileError


@given(st.dictionaries(st.text(), st.text()), st.lists(st.binary()))
def test_what_is_written_comes_back(tmp_path_factory, header, blocks):
    path = tmp_path_factory.getbasetemp() / "bundle"
    write_bundle(path, header, blocks)
    assert (read_header(path), read_bundle(path)) == (header, (header, blocks))


def test_a_file_that_is_cut_anywhere_is_not_taken_for_whole(tmp_path):
    path = tmp_path / "a"
    assert read_header(path) is None
    write_bundle(path, {"a": 1}, [b"abc", b"\0\0"])
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        assert read_header(path) is None
        with pytest.raises(FileError, match="is damaged"):
            read_bundle(path)


def test_blocks_that_a_crash_left_blank_are_refused(tmp_path):
    write_bundle(path := tmp_path / "a", {"a": 1}, [b"abc"])
    path.write_bytes(path.read_bytes().replace(b"abc", b"\0\0\0"))
    with pytest.raises(FileError, match="is damaged"):
        read_bundle(path)
