"""Pixel counts, and the metrics that follow from them. Nothing here needs the compiler."""

from collections.abc import Sequence

import numpy as np

from medpodium.score.runs import joint_runs


def count_overlap(
    reference: np.ndarray, prediction: np.ndarray, regions: Sequence[Sequence[int]]
) -> list[tuple[int, int, int]]:
    """For each region, its size in the reference, in the prediction, and in both at once."""
    if len(regions) == len(regions[0]) == 1:  # for a single label, finding runs does not pay
        true, predicted = reference == regions[0][0], prediction == regions[0][0]
        count = np.count_nonzero
        return [(int(count(true)), int(count(predicted)), int(count(true & predicted)))]
    bins = max(map(max, regions)) + 1
    by_label = np.zeros((3, bins))
    unions = {i: np.zeros(3) for i, labels in enumerate(regions) if len(labels) > 1}
    for _, _, lengths, (true, predicted) in joint_runs([reference, prediction]):
        by_label[0] += np.bincount(true, lengths, bins)[:bins]
        by_label[1] += np.bincount(predicted, lengths, bins)[:bins]
        by_label[2] += np.bincount(true, lengths * (true == predicted), bins)[:bins]
        for i, counts in unions.items():
            in_true, in_predicted = np.isin(true, regions[i]), np.isin(predicted, regions[i])
            counts += [
                lengths @ inside for inside in (in_true, in_predicted, in_true & in_predicted)
            ]
    columns = (unions.get(i, by_label[:, labels[0]]) for i, labels in enumerate(regions))
    return [(int(true), int(predicted), int(both)) for true, predicted, both in columns]


def overlap_metrics(true: int, predicted: int, both: int, total: int) -> dict[str, float]:
    """The metrics of one region's counts. Two empty masks agree perfectly."""
    sizes = true + predicted
    return {
        "tp": both,
        "fp": predicted - both,
        "fn": true - both,
        "tn": total - sizes + both,
        "dice": 2 * both / sizes if sizes else 1.0,
        "iou": both / (sizes - both) if sizes else 1.0,
        "volume_similarity": 1 - abs(true - predicted) / sizes if sizes else 1.0,
    }
