import numpy as np
import pandas as pd
import pytest

from medpodium.io.errors import FileError
from medpodium.io.volumes import read_volume
from medpodium.phantoms.brain import draw_brain
from medpodium.phantoms.feta import write_feta

nibabel = pytest.importorskip("nibabel")
CASES = [f"sub-00{n}" for n in range(1, 10)]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("feta")
    write_feta(np.random.default_rng(0), root / "data", root / "teams", len(CASES), side=48)
    return root


def load(root, case, kind="dseg"):
    return nibabel.load(root / f"data/{case}/anat/{case}_rec-mial_{kind}.nii.gz")


def places_mm(image, *labels):
    """Where the header puts the voxels of these labels: to the right, the front and the top."""
    voxels = np.argwhere(np.isin(image.get_fdata(), labels))
    return nibabel.affines.apply_affine(image.affine, voxels)


def test_every_case_has_seven_tissues_on_a_zero_background(root):
    for case in CASES:
        labels, scan = load(root, case), load(root, case, "T2w")
        assert labels.get_data_dtype() == np.float32
        assert set(np.unique(labels.get_fdata())) == set(range(8))
        assert np.array_equal(scan.get_fdata() > 0, labels.get_fdata() > 0)
        assert np.array_equal(scan.affine, labels.affine)


def test_headers_put_the_cerebellum_behind_and_below_in_every_orientation(root):
    images = [load(root, case) for case in CASES]
    codes = {"".join(nibabel.aff2axcodes(image.affine)) for image in images}
    assert codes == {"RAS", "LPS", "PIR", "LIA"}
    assert {len(set(image.header.get_zooms())) for image in images} == {1, 2}
    for image in images:
        right, front, up = places_mm(image, 5).mean(axis=0) - places_mm(image, 3).mean(axis=0)
        assert abs(right) < 3
        assert front < -10
        assert up < -10


def test_widths_are_those_of_the_drawn_shapes(root):
    path = root / "data/derivatives/biometry/biometry.tsv"
    assert path.read_text().startswith("\tLCC\tHV\tbBIP\tsBIP\tTCD\n")
    biometry = pd.read_csv(path, sep="\t", index_col=0)
    assert list(biometry.index) == CASES[:-1]
    assert biometry.isna().any(axis=None)
    for name, label in {"sBIP": 1, "bBIP": 2, "TCD": 5}.items():
        for case, length in biometry[name].dropna().items():
            image = load(root, case)
            step = nibabel.as_closest_canonical(image).header.get_zooms()[0]
            width = np.ptp(places_mm(image, label)[:, 0]) + step
            assert width == pytest.approx(length, abs=1.5 * step)


def test_midline_lengths_are_those_of_the_drawn_shapes():
    brain = draw_brain(np.random.default_rng(0), (96, 96, 96), weeks=30, pathological=False)
    step = brain.spacing_mm[0]
    middle = round(np.nonzero(brain.labels)[0].mean())
    for name, label, axis in [("LCC", 3, 0), ("HV", 5, 1)]:
        length = (np.ptp(np.nonzero(brain.labels[middle] == label)[axis]) + 1) * step
        assert length == pytest.approx(brain.lengths_mm[name], abs=1.5 * step)


def test_age_and_pathology_show(root):
    people = pd.read_csv(root / "data/participants.tsv", sep="\t", index_col="participant_id")
    for case in CASES:
        image = load(root, case)
        people.loc[case, "width"] = np.ptp(places_mm(image, 2)[:, 0])
        people.loc[case, "ventricles"] = len(places_mm(image, 4)) / len(places_mm(image, 2, 3, 4))
    assert people["width"].corr(people["Gestational age"]) > 0.9
    ventricles = people.groupby("Pathology")["ventricles"]
    assert ventricles.min()["Pathological"] > ventricles.max()["Neurotypical"]


def test_the_broken_team_lacks_one_mask_and_has_one_cut_off(root):
    paths = sorted(root.glob("teams/segmentation/broken/sub-*/anat/*_rec-mial_T2w_dseg.nii.gz"))
    assert [path.name[:7] for path in paths] == CASES[1:]
    with pytest.raises(FileError):
        read_volume(paths[0])
    for case, path in zip(CASES[2:], paths[1:], strict=True):
        assert np.array_equal(nibabel.load(path).affine, load(root, case).affine)
