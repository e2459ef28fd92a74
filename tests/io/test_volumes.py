import gzip
import os
import re
import struct

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk

from medpodium.io.errors import FileError
from medpodium.io.grids import Grid
from medpodium.io.volumes import read_grid, read_volume, write_volume

SUFFIXES = [".nii", ".nii.gz", ".mha", ".nrrd"]
VOXELS = np.random.default_rng(0).integers(-50, 50, (12, 14, 16), np.int16)
GRID = Grid(VOXELS.shape, (3.0, 0.75, 0.5), (10.0, -20.0, 5.5), (0, 1, 0, -1, 0, 0, 0, 0, 1))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_is_written_as_itk_reads_it_and_read_back(tmp_path, suffix):
    path = tmp_path / "Zürich scans" / f"case é{suffix}"
    write_volume(path, VOXELS, GRID)
    image = sitk.ReadImage(path)
    assert (image.GetSize(), image.GetSpacing()) == ((16, 14, 12), (0.5, 0.75, 3))
    assert (image.GetOrigin(), image.GetDirection()) == (GRID.origin, GRID.direction)
    volume = read_volume(path)
    np.testing.assert_array_equal(volume.voxels, VOXELS, strict=True)
    assert volume.grid == read_grid(path) == GRID
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_same_volume_gives_the_same_bytes_under_any_name(tmp_path, suffix):
    paths = [tmp_path / f"{name}{suffix}" for name in "ab"]
    for path in paths:
        write_volume(path, VOXELS, GRID)
    assert paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_suffix_in_capitals(tmp_path, suffix):
    write_volume(tmp_path / f"a{suffix}", VOXELS, GRID)
    path = (tmp_path / f"a{suffix}").rename(tmp_path / f"b{suffix.upper()}")
    np.testing.assert_array_equal(read_volume(path).voxels, VOXELS)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_nifti_of_any_type_and_byte_order_with_an_extension(tmp_path, dtype, order):
    values = abs(VOXELS).astype(dtype)
    header = nib.Nifti1Header(endianness=order)
    image = nib.Nifti1Image(values.T, np.diag([0.5, 0.75, 3, 1]), header, dtype=dtype)
    image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"moves the voxels"))
    nib.save(image, tmp_path / "a.nii.gz")
    volume = read_volume(tmp_path / "a.nii.gz")
    np.testing.assert_array_equal(volume.voxels, values, strict=True)
    assert volume.grid.spacing_mm == (3, 0.75, 0.5)


def test_nifti_scaling_equals_nibabel(tmp_path):
    nib.save(nib.Nifti1Image(VOXELS.T * 0.37 + 9, np.eye(4), dtype="u1"), tmp_path / "a.nii")
    expected = nib.load(tmp_path / "a.nii").get_fdata().T
    np.testing.assert_allclose(read_volume(tmp_path / "a.nii").voxels, expected, atol=1e-5)


def test_oblique_axes_a_little_off_square_keep_their_directions(tmp_path):
    rotation, affine = nib.eulerangles.euler2mat(0.3, -0.7, 0.2), np.eye(4)
    affine[:3, :3] = rotation * (0.5, 0.8, 3)
    affine[0, 1] += 1e-3
    nib.save(nib.Nifti1Image(VOXELS.T, affine), tmp_path / "a.nii")
    in_lps = rotation * [[-1], [-1], [1]]
    assert read_grid(tmp_path / "a.nii").direction == pytest.approx(in_lps.ravel(), abs=1e-3)
    assert "ITK_NIFTI_SFORM_PERMISSIVE" not in os.environ


def test_the_neighbouring_file_of_the_same_stem_is_not_read(tmp_path):
    write_volume(tmp_path / "a.nii.gz", VOXELS, GRID)
    write_volume(tmp_path / "a.nii", VOXELS[:2], Grid((2, 14, 16), (1, 1, 1)))
    assert read_volume(tmp_path / "a.nii.gz").grid == GRID


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("compressed", [False, True])
def test_a_file_cut_anywhere_is_refused(tmp_path, suffix, compressed):
    path = tmp_path / f"a{suffix}"
    sitk.WriteImage(sitk.GetImageFromArray(VOXELS), path, compressed)
    whole = path.read_bytes()
    for size in (0, 100, len(whole) // 2, len(whole) - 9, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(FileError, match=r"cut short|no valid header") as error:
            read_volume(path)
        assert str(tmp_path) not in error.value.cause


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_a_flipped_bit_in_compressed_voxels_is_refused(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write_volume(path, VOXELS, GRID)
    whole = path.read_bytes()
    for place in range(-1500, -20, 100):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        with pytest.raises(FileError, match=r"damaged|cut short|no valid header"):
            read_volume(path)


@pytest.mark.parametrize("line", [b"CompressedDataSize = 999\n", b""])
def test_a_metaimage_that_misstates_its_packed_size_is_refused(tmp_path, line):
    path = tmp_path / "a.mha"
    write_volume(path, VOXELS, GRID)
    whole = path.read_bytes()
    path.write_bytes(whole + b"\n")
    np.testing.assert_array_equal(read_volume(path).voxels, VOXELS)
    path.write_bytes(re.sub(rb"CompressedDataSize = \d+\n", line, whole))
    with pytest.raises(FileError, match="needs the line 'CompressedDataSize"):
        read_volume(path)


def test_a_path_that_is_not_utf8_is_refused(tmp_path):
    write_volume(tmp_path / "a.mha", VOXELS, GRID)
    with pytest.raises(FileError, match=r"caf\\xe9\.mha: has a path that is not UTF-8"):
        read_volume((tmp_path / "a.mha").rename(tmp_path / os.fsdecode(b"caf\xe9.mha")))


def test_a_whole_gzip_of_half_a_nifti_is_refused(tmp_path):
    write_volume(tmp_path / "a.nii", VOXELS, GRID)
    (tmp_path / "b.nii.gz").write_bytes(gzip.compress((tmp_path / "a.nii").read_bytes()[:3000]))
    with pytest.raises(FileError, match="cut short"):
        read_volume(tmp_path / "b.nii.gz")


@pytest.mark.parametrize(("header", "name"), [("a.mhd", "a.mha"), ("a.nhdr", "a.nrrd")])
def test_a_header_that_points_at_another_file_is_refused(tmp_path, header, name):
    sitk.WriteImage(sitk.GetImageFromArray(VOXELS), tmp_path / header)
    with pytest.raises(FileError, match="another file"):
        read_volume((tmp_path / header).rename(tmp_path / name))


def test_a_fourth_axis_of_one_is_dropped_and_a_longer_one_refused(tmp_path):
    nib.save(nib.Nifti1Image(VOXELS.T[..., None], np.eye(4)), tmp_path / "one.nii")
    sitk.WriteImage(sitk.JoinSeries([sitk.GetImageFromArray(VOXELS)]), tmp_path / "one.mha")
    for name in ("one.nii", "one.mha"):
        np.testing.assert_array_equal(read_volume(tmp_path / name).voxels, VOXELS)
    nib.save(nib.Nifti1Image(np.zeros((2, 2, 2, 3), "f4"), np.eye(4)), tmp_path / "three.nii")
    with pytest.raises(FileError, match="3 values for each voxel"):
        read_volume(tmp_path / "three.nii")


def test_an_absurd_size_is_refused_from_the_header(tmp_path):
    write_volume(tmp_path / "a.nii", VOXELS, GRID)
    data = bytearray((tmp_path / "a.nii").read_bytes())
    struct.pack_into("<3h", data, 42, 30000, 30000, 30000)
    (tmp_path / "a.nii").write_bytes(data)
    with pytest.raises(FileError, match="30000 × 30000 × 30000 voxels; the limit is"):
        read_volume(tmp_path / "a.nii")


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(FileError, match=r"a\.nii: cannot be read: No such file"):
        read_grid(tmp_path / "a.nii")
