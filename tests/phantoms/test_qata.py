import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from medpodium.phantoms.qata import write_qata


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("qata")
    write_qata(np.random.default_rng(0), root / "data", root / "teams", 3, 6, 4, 3, 1)
    return root


def test_the_samples_have_no_kind_of_folder_that_is_not_drawn(root, samples):
    def folders(top):
        return {path.parent.relative_to(top) for path in top.rglob("*.*")}

    assert folders(root / "data") >= folders(samples / "qata")


def test_masks_mark_opacities_that_healthy_lungs_lack(root):
    healthy = np.mean([Image.open(p) for p in root.rglob("Control_Group_I/*")], axis=0)
    excess = []
    for path in root.rglob("Images/*.png"):
        image = Image.open(path)
        mask = np.array(Image.open(path.parents[1] / "Ground-truths" / f"mask_{path.name}"))
        assert (image.mode, image.size) == ("L", (224, 224))
        assert set(np.unique(mask)) == {0, 255}
        excess.append((np.array(image) - healthy)[mask > 0].mean())
    assert len(excess) == 13
    assert np.mean(excess) > 40


def test_patients_return_but_never_cross_into_the_test_set(root):
    train, test = (
        [re.match(r"sub-S\d{5}", p.name)[0] for p in root.rglob(f"{name} Set/Images/sub-*")]
        for name in ("Train", "Test")
    )
    assert len(set(train)) < len(train)
    assert not set(train) & set(test)


def test_submissions_cover_every_image_but_for_the_faults(root):
    cases = {p.stem for p in (root / "data").rglob("*.*") if not p.name.startswith("mask_")}
    assert set(pd.read_csv(root / "teams/detection/hasty.csv")["case"]) == cases
    readable = {"careful": set(), "broken": set()}
    for team, found in readable.items():
        for path in (root / "teams/segmentation" / team).iterdir():
            if path.read_bytes()[-8:-4] == b"IEND":
                assert np.shape(Image.open(path)) == (224, 224)
                found.add(path.stem)
    assert readable["careful"] == cases
    assert sorted(case[:3] for case in cases - readable["broken"]) == ["cov", "cov", "sub", "sub"]
    assert len(list((root / "teams/segmentation/broken").iterdir())) == len(cases) - 2
