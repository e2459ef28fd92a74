"""FeTA's metrics by the fastest other tools. As a script: REFERENCE_DIR PREDICTION_DIR OUT.csv."""

import csv
import sys
from pathlib import Path

import exacta.functional as exacta
import numpy as np
import SimpleITK as sitk
import torch
from scipy import ndimage
from skimage.measure import euler_number

LABELS = range(1, 8)
Scores = dict[str, np.ndarray]  # for each metric, a value for each label

torch.set_num_threads(1)


def by_exacta(
    truth: np.ndarray, prediction: np.ndarray, spacing: tuple[float, ...], overlap: bool
) -> Scores:
    metrics: dict[str, dict[str, str]] = {"hd95": {"surface": "surfels"}}
    if overlap:
        metrics |= {"dice": {}, "iou": {}, "volume_similarity": {}}
    scores = exacta.evaluate(
        *(prediction[None], truth[None]),
        metrics=metrics,
        spacing=spacing,
        num_classes=len(LABELS) + 1,
        include_background=False,
    )
    return {name.replace("hd95", "hd95_mm"): values[0] for name, values in scores.items()}


def all_metrics(truth: np.ndarray, prediction: np.ndarray, spacing: tuple[float, ...]) -> Scores:
    """Each label is cropped to its box, and of the truth only the Euler number is worked out."""
    true_euler = np.array([euler_number(mask, connectivity=1) for mask in _cropped(truth)])
    b0, b2, euler = np.transpose([_topology(mask) for mask in _cropped(prediction)])
    return by_exacta(truth, prediction, spacing, overlap=True) | {
        "betti0": b0,
        "betti1": b0 + b2 - euler,
        "betti2": b2,
        "euler_difference": abs(euler - true_euler),
    }


def _cropped(voxels: np.ndarray) -> list[np.ndarray]:
    boxes = ndimage.find_objects(voxels, len(LABELS))
    return [np.pad(voxels[box] == label, 1) for label, box in zip(LABELS, boxes, strict=True)]


def _topology(mask: np.ndarray) -> tuple[int, int, int]:
    cavities = ndimage.label(~mask, np.ones((3, 3, 3)))[1] - 1
    return ndimage.label(mask)[1], cavities, euler_number(mask, connectivity=1)


def main(references: Path, predictions: Path, out: Path) -> None:
    rows = [("case", "label", "metric", "value")]
    for path in sorted(references.glob("*.nii.gz")):
        images = [sitk.ReadImage(folder / path.name) for folder in (references, predictions)]
        truth, prediction = (sitk.GetArrayViewFromImage(i).astype(np.uint8) for i in images)
        case = path.name.removesuffix(".nii.gz")
        for metric, values in all_metrics(truth, prediction, images[0].GetSpacing()[::-1]).items():
            rows += [(case, str(n), metric, str(float(v))) for n, v in enumerate(values, 1)]
    with out.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
