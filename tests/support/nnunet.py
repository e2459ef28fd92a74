"""A small made-up nnU-Net data set, with the folders that nnU-Net keeps beside it."""

import json

import numpy as np
from scipy.ndimage import gaussian_filter

from medpodium.io.grids import Grid
from medpodium.io.volumes import write_volume

NAME = "Dataset501_Drawn"
GRID = Grid((16, 16, 16), (1.0, 1.0, 1.0))
CASES = [f"p{number // 2}_scan{number % 2}" for number in range(8)]
DESCRIPTION = {
    "channel_names": {"0": "T2", "1": "CT"},
    "labels": {"background": 0, "whole": [1, 2], "core": 2, "ignore": 3},
    "regions_class_order": [1, 2],
    "numTraining": len(CASES),
    "file_ending": ".nii.gz",
}
SPLITS = [{"train": CASES[4:], "val": CASES[:4]}, {"train": CASES[:4], "val": CASES[4:]}]


def truth():
    """A cube of 8³ round a core of 4³. Its first two slices, and all before them, are ignored."""
    mask = np.zeros(GRID.shape, np.uint8)
    mask[4:12, 4:12, 4:12], mask[6:10, 6:10, 6:10], mask[:6] = 1, 2, 3
    return mask


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def draw_case(folder, case, seed, side="Tr"):
    rng, mask = np.random.default_rng(seed), truth()
    first = 100 + 400 * gaussian_filter(rng.standard_normal(GRID.shape), 1) + 100 * (mask == 1)
    for number, values in enumerate([first, 40 + 200 * (mask == 2)]):
        path = folder / f"images{side}" / f"{case}_{number:04}.nii.gz"
        write_volume(path, values.astype(np.int16), GRID)
    write_volume(folder / f"labels{side}" / f"{case}.nii.gz", mask, GRID)


def draw_dataset(root, splits=SPLITS):
    folder = root / "nnUNet_raw" / NAME
    write_json(folder / "dataset.json", DESCRIPTION)
    for seed, case in enumerate(CASES):
        draw_case(folder, case, seed)
    if splits:
        write_json(root / "nnUNet_preprocessed" / NAME / "splits_final.json", splits)
    return folder


def draw_trainer(root):
    """Its masks run two slices past the cube, and fill the ignored part. All its others are wrong.

    The whole has 6 known slices in the truth and 8 in the masks: Dice is 12/14. The core's is 1.
    """
    folder = root / "nnUNet_results" / NAME / "nnUNetTrainer__nnUNetPlans__3d_fullres"
    mask, wrong = truth(), np.zeros(GRID.shape, np.uint8)
    mask[:6], mask[12:14, 4:12, 4:12] = 2, 1
    gathered = "crossval_results_folds_0_1"
    for fold, split in enumerate(SPLITS):
        validation = folder / f"fold_{fold}" / "validation"
        write_json(validation / "summary.json", {})
        (validation.parent / "progress.png").write_text("a plot")
        for case in split["val"]:
            write_volume(validation / f"{case}.nii.gz", mask, GRID)
            for suffix in (".npz", ".pkl"):
                (validation / (case + suffix)).write_text("probabilities")
            for other in ("fold_all/validation", gathered, f"{gathered}/postprocessed"):
                write_volume(folder / other / f"{case}.nii.gz", wrong, GRID)
    return folder
