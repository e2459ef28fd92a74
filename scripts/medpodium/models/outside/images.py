"""A case's image as the array that a Python class or an ONNX model takes."""

import cv2
import numpy as np

from medpodium.config.definition import Modality
from medpodium.config.wiring import Wiring
from medpodium.io.channels import read_channels
from medpodium.io.errors import FileError
from medpodium.io.grids import Grid
from medpodium.io.images import read_picture
from medpodium.io.volumes import read_volume
from medpodium.models.answers import grid_of
from medpodium.models.outside.job import Case, View
from medpodium.preprocess.prepared import load_prepared
from medpodium.preprocess.window import Window, resize

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # as Pillow and OpenCV weigh the colours


def for_class(case: Case, modality: Modality) -> tuple[np.ndarray, View]:
    """Raw pixels as OpenCV reads them, or the model input in floats."""
    if case.prepared:
        values, view = _prepared(case)
        return (values / np.float32(255) if values.dtype == np.uint8 else values), view
    values, view = _raw(case, modality, colour=True)
    if len(case.channels) > 1:
        return np.ascontiguousarray(np.moveaxis(values, -1, 0)), view
    if modality == "volume":
        return values[..., 0], view
    rows = values.reshape(-1, *values.shape[-2:])  # a clip's frames, one below the other
    return cv2.cvtColor(rows, cv2.COLOR_RGB2BGR).reshape(values.shape), view


def for_onnx(case: Case, modality: Modality, wiring: Wiring) -> tuple[np.ndarray, View]:
    """A batch of one, at the model's size and scale."""
    if case.prepared:
        values, view = _prepared(case)
        values = np.moveaxis(values, 0, -1)
    else:
        values, view = _raw(case, modality, colour=wiring.channels != "grey" and modality != "xray")
    if wiring.size and list(view.shape) != wiring.size:
        values = resize(np.ascontiguousarray(values), wiring.size).reshape(*wiring.size, -1)
        view = view._replace(shape=tuple(wiring.size))
    planes = np.moveaxis(values, -1, 0).astype(np.float32, order="C")
    if values.dtype == np.uint8:
        planes /= 255
    if len(case.channels) > 1:
        pass  # they are no colours, so none may be mixed or dropped
    elif wiring.channels != "grey":
        planes = planes.repeat(3, 0) if len(planes) == 1 else planes
        planes = planes[::-1] if wiring.channels == "bgr" else planes
    elif len(planes) == 3:
        planes = np.tensordot(_LUMA, planes, 1)[None]
    for plane, mean, std in zip(planes, *_for_each(planes, wiring.mean, wiring.std), strict=True):
        plane -= mean
        plane /= std
    batch = (np.moveaxis(planes, 0, -1) if wiring.channels_last else planes)[None]
    return (np.rint(batch) if wiring.dtype == "uint8" else batch).astype(
        wiring.dtype, copy=False
    ), view


def spacing_mm(view: View) -> list[float] | None:
    """The size of the array's voxels along each of its axes, where the source has a spacing."""
    if view.grid.spacing_mm is None:
        return None
    lengths = np.multiply(view.window.shape, view.grid.spacing_mm)
    return (lengths[list(view.window.axes or range(len(lengths)))] / view.shape).tolist()


def _for_each(planes: np.ndarray, *numbers: list[float]) -> list[list[float]]:
    return [each * (len(planes) // len(each)) for each in numbers]


def _prepared(case: Case) -> tuple[np.ndarray, View]:
    assert case.prepared
    prepared = load_prepared(case.prepared)
    window = prepared.crop.window
    grid = grid_of(case.image, window.source_shape)
    return prepared.values, View(prepared.values.shape[1:], window, grid)


def _raw(case: Case, modality: Modality, colour: bool) -> tuple[np.ndarray, View]:
    """The values, with a last axis for the channels."""
    if len(case.channels) > 1:
        channels = list(read_channels(case.channels))
        values, grid = np.stack([each.voxels for each in channels], -1), channels[0].grid
        values = values.astype(np.float32, copy=False) if modality == "volume" else values
    elif modality == "volume":
        volume = read_volume(case.image)
        if volume.voxels.ndim != 3:
            raise FileError(case.image, f"has {volume.voxels.ndim} dimensions, and not three")
        values, grid = volume.voxels.astype(np.float32, copy=False)[..., None], volume.grid
    elif modality == "ultrasound":
        from medpodium.io.video import read_frames  # slow to import

        values = np.stack(list(read_frames(case.image)))
        grid = Grid(values.shape[:-1])
    else:
        values = np.atleast_3d(read_picture(case.image, colour))
        grid = Grid(values.shape[:-1])
    return values, View(grid.shape, Window.whole(grid.shape), grid)
