"""Segmentations that come as arrays: labels or probabilities, on what the method was shown."""

from typing import Any

import numpy as np

from medpodium.config.metrics import PROBABILITY_ROUNDING
from medpodium.config.tasks import Segmentation
from medpodium.io.labels import NotLabels, array_to_labels, labels_in, require_known
from medpodium.models.outside.job import Failure, Maps, Mask, View
from medpodium.models.outside.rows import SUM_ROUNDING

_WHITE = 255


def as_planes(array: Any, shape: tuple[int, ...], prefer_last: bool = False) -> np.ndarray:
    """The array with its channels first, and without an axis for a batch of one."""
    if not isinstance(array, np.ndarray):
        raise Failure(f"gave a {type(array).__name__}, where an array is due", "unreadable")
    planes = array[None] if array.ndim == len(shape) else array
    while planes.ndim > len(shape) + 1 and len(planes) == 1:
        planes = planes[0]
    if planes.shape[:-1] == shape and (prefer_last or planes.shape[1:] != shape):
        return np.moveaxis(planes, -1, 0)
    if planes.shape[1:] != shape:
        raise Failure(f"gave an array of shape {array.shape} for an image of {shape}", "wrong_grid")
    return planes


def valid_segmentation(task: Segmentation, planes: np.ndarray, view: View) -> Mask | Maps:
    labels = sorted(task.labels)
    if len(planes) == 1 and not (len(labels) == 1 and _are_chances(planes)):
        return _mask(planes[0], labels, view)
    if len(planes) not in (1, len(labels) + 1):
        cause = f"gave {len(planes)} maps, where the background and {len(labels)} label(s) are due"
        raise Failure(cause, "unreadable")
    planes = planes.astype(np.float32, copy=False)
    low, high = planes.min(), planes.max()
    if not -PROBABILITY_ROUNDING <= low <= high <= 1 + PROBABILITY_ROUNDING:
        cause = f"gave values from {low:.4g} to {high:.4g}, where probabilities are due"
        raise Failure(cause, "unreadable")
    if len(planes) == 1:
        planes = np.concatenate([1 - planes, planes])
    elif np.abs(planes.sum(0) - 1).max() > SUM_ROUNDING:
        raise Failure("gave probabilities that do not add up to 1", "unreadable")
    return Maps(planes.clip(0, 1), view.window)


def _are_chances(plane: np.ndarray) -> bool:
    """Floats are probabilities unless they are whole, and some over 1, as in 0 and 255."""
    return plane.dtype.kind == "f" and not (plane.max() > 1 and (plane == np.rint(plane)).all())


def _mask(plane: np.ndarray, labels: list[int], view: View) -> Mask:
    try:
        mask = array_to_labels(plane)
        if len(labels) == 1 and (plane.dtype == bool or labels_in(mask) == [_WHITE]):
            mask = np.where(mask, labels[0], 0).astype(np.min_scalar_type(labels[0]))
        require_known(mask, labels)
    except NotLabels as error:
        raise Failure(f"gave an array that {error}", "unreadable") from error
    window = view.window
    if not (view.shape == window.shape == view.grid.shape and _is_in_place(view)):
        present = np.array([0, *labels_in(mask)], mask.dtype)
        mask = window.paste(np.equal.outer(present, mask).astype(np.float32), present)
    return Mask(mask, view.grid)


def _is_in_place(view: View) -> bool:
    axes = list(view.window.axes)
    return not any(view.window.start) and not view.window.flipped and axes == sorted(axes)
