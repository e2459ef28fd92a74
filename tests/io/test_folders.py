import pytest

from medpodium.io.folders import list_files, stem, whole_file


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a/b/1.2.nii.gz", "1.2"), ("C:\\x\\07.PNG", "07"), ("1.2.840", "1.2.840"), ("NA", "NA")],
)
def test_only_image_extensions_are_taken_off(name, expected):
    assert stem(name) == expected


def test_listing_skips_litter_follows_links_and_survives_a_loop(tmp_path):
    for name in ("data/é b.PNG", "data/._a.png", "data/__MACOSX/a.png", "data/x.txt", "far/c.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for name in (".DS_Store", "Thumbs.db"):
        (tmp_path / "data" / name).touch()
    assert list_files(tmp_path / "data", ("",)) == ["x.txt", "é b.PNG"]
    (tmp_path / "data/link").symlink_to(tmp_path / "far")
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    assert list_files(tmp_path / "data") == ["link/c.png", "é b.PNG"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(RuntimeError), whole_file(path) as draft:
        draft.write_text("half")
        raise RuntimeError
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("table.csv", "old")]
