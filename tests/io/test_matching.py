import pytest

from medpodium.io.errors import FileError
from medpodium.io.matching import case_key, find_masks, match_masks


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("0506.png", "0506"),
        ("deep/mask_covid_1.PNG", "covid_1"),
        ("1.2.840.nii.gz", "1.2.840"),
        ("sub-001_rec-mial_T2w_dseg.nii.gz", "sub-001"),
        ("sub-001_ses-02_run-1_dseg.nii", "sub-001_ses-02"),
        ("mask_sub-S1_ses-E2_run-1_dx.png", "sub-S1_ses-E2_run-1_dx"),
        ("cafe\u0301.png", "caf\u00e9"),
    ],
)
def test_case_key(name, key):
    assert case_key(name) == key


def test_masks_are_found_at_any_depth_and_litter_is_not(tmp_path):
    touch(tmp_path, "x/y/b.mha", "mask_a.png", "._a.png", "__MACOSX/a.png", "notes.txt")
    assert find_masks(tmp_path) == {"a": tmp_path / "mask_a.png", "b": tmp_path / "x/y/b.mha"}


def test_only_dseg_files_count_where_there_are_any(tmp_path):
    touch(tmp_path, "sub-1_T2w.nii.gz", "sub-1_dseg.nii.gz", "sub-1_meas.nii.gz")
    assert find_masks(tmp_path) == {"sub-1": tmp_path / "sub-1_dseg.nii.gz"}


def test_two_files_for_a_case_are_an_error_unless_it_is_extra(tmp_path):
    touch(tmp_path, "a.png", "old/mask_a.jpg", "b.png")
    with pytest.raises(FileError, match=r"case 'a': a\.png and old/mask_a\.jpg"):
        find_masks(tmp_path)
    assert match_masks(tmp_path, {"b"}) == ({"b": tmp_path / "b.png"}, ["a.png", "old/mask_a.jpg"])
