"""Finding the round field of view in a fundus photograph.

On a small copy, the largest blob that differs from the border's colour gives a first circle. Rays
across that circle then look for a sharp rim in the picture itself, and confirm and refine it. The
box comes from the circle and not from the blob, so a shadow, a notch or a caption does not move it.

Points are complex numbers, x + iy, with a pixel's centre at its index plus a half.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

Box = tuple[int, int, int, int]

_SMALL_SIDE = 256
_SMALLEST_SIDE = 24
# In pixels of the small copy.
_CORNER = 7
_THINNEST = 5  # anything narrower is text, a line or noise
_TOLERANCE = 0.7
_ALONG_RAY = np.linspace(-4, 4, 33)

_RAYS = 180
_LEAST_SEEN, _SURE_SEEN = 0.25, 0.8  # shares of the rays that must find the rim
_LEAST_RAYS = 20
_LEAST_RADIUS = 0.1  # of the frame's shorter side
_MOST_STRETCH = 0.35  # which is a ratio of 1.44 between the axes
_TRIALS = 128
_SNAP = 0.007  # a margin under this share of the field is not worth a crop


@dataclass(frozen=True)
class _Rim:
    """A circle, or an upright ellipse where the picture has been stretched."""

    centre: complex
    radius_x: float
    radius_y: float
    support: int  # how many points lie on it

    @property
    def bounds(self) -> np.ndarray:
        x, y = self.centre.real, self.centre.imag
        return np.array(
            [x - self.radius_x, y - self.radius_y, x + self.radius_x, y + self.radius_y]
        )


def find_field(rgb: np.ndarray) -> Box | None:
    """The field's box (x0, y0, x1, y1) in a uint8 picture, with x1 and y1 just outside.

    None if no rim shows, as in a blank picture or in one that is retina from corner to corner.
    """
    height, width = rgb.shape[:2]
    frame = np.array([0, 0, width, height])
    scale = max(1, max(height, width) / _SMALL_SIDE)
    box, most_seen = None, 0
    for rough, cuts in _guesses(_reduce(rgb, scale)):
        limits = _overlap(cuts * scale, frame)
        rays = _rays(rough, cuts) * scale
        least = max(_LEAST_RAYS, round(_LEAST_SEEN * len(rays)), most_seen + 1)
        if rim := _fit_rim(_steps(rgb, rays), _TOLERANCE * scale, width, height, least):
            box, most_seen = _overlap(rim.bounds, limits), rim.support
            if most_seen > _SURE_SEEN * len(rays):
                break
    if box is None:
        return None
    box = np.where(np.abs(box - frame) < _SNAP * np.tile(box[2:] - box[:2], 2), frame, box)
    x0, y0, x1, y1 = map(round, box.tolist())
    return x0, y0, x1, y1


def _overlap(box: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.concatenate([np.maximum(box[:2], other[:2]), np.minimum(box[2:], other[2:])])


def _reduce(rgb: np.ndarray, scale: float) -> np.ndarray:
    """A small copy, at a cost that does not grow with the picture. Averaging calms the noise."""
    if scale == 1 or min(rgb.shape[:2]) < scale:
        return rgb
    double = cv2.resize(rgb, None, fx=2 / scale, fy=2 / scale, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(double, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _guesses(small: np.ndarray, may_nest: bool = True) -> Iterator[tuple[_Rim, np.ndarray]]:
    """Possible rims, the likeliest first, each with the straight edges that cut it off."""
    height, width = small.shape[:2]
    if min(height, width) < _SMALLEST_SIDE:
        return
    contrast, noise = _contrast(small)
    # The lowest level keeps the darkest retina. The others see past a glow or an uneven border.
    for level in (noise + 1, 2 * noise + 8, 3 * noise + 30):
        outline = _largest_outline(contrast > level)
        if outline is None:
            return
        if may_nest and (panel := _panel(outline, width, height)):
            x0, y0, x1, y1 = panel
            for rim, limits in _guesses(small[y0:y1, x0:x1], may_nest=False):
                moved = replace(rim, centre=rim.centre + complex(x0, y0))
                yield moved, limits + np.array([x0, y0, x0, y0])
        x, y = outline.T + 0.5
        free = (x > 1) & (y > 1) & (x < width - 1) & (y < height - 1)
        if rough := _fit_rim((x + 1j * y)[free], 1.5 * _TOLERANCE, width, height):
            yield rough, _cuts(outline, rough, contrast)


def _contrast(small: np.ndarray) -> tuple[np.ndarray, int]:
    """How far each pixel is from the border's colour, and how far the border itself strays."""
    ends = (slice(None, _CORNER), slice(-_CORNER, None))
    corners = np.array([small[y, x].reshape(-1, 3) for y in ends for x in ends], np.int16)
    colours = np.sort(corners, axis=1)[:, _CORNER**2 // 2]
    # A corner may hold text or retina. The border's colour is the one that the others share most.
    strays = np.sort(np.abs(corners.reshape(-1, 3) - colours[:, None]).max(axis=2), axis=1)
    best = strays[:, : 2 * _CORNER**2].sum(axis=1).argmin()
    red, green, blue = map(cv2.absdiff, cv2.split(small), colours[best].tolist())
    return np.maximum(np.maximum(red, green), blue), 2 * int(strays[best, _CORNER**2])


def _largest_outline(mask: np.ndarray) -> np.ndarray | None:
    """The column and row of each pixel round the largest blob."""
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_THINNEST, _THINNEST))
    blobs = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, brush, borderValue=0)
    outlines, _ = cv2.findContours(blobs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(outlines, key=cv2.contourArea)[:, 0] if outlines else None


def _panel(outline: np.ndarray, width: int, height: int) -> Box | None:
    """The blob's box if it is a rectangle: a photograph, black corners and all, on a page."""
    # Each side holds over a tenth of the outline, and a caption that touches one holds less.
    (x0, y0), (x1, y1) = np.percentile(outline, [10, 90], axis=0, method="nearest").tolist()
    is_rectangle = cv2.contourArea(outline) > 0.96 * (x1 - x0) * (y1 - y0)
    on_sides = np.minimum(np.abs(outline - (x0, y0)), np.abs(outline - (x1, y1))).min(axis=1) <= 1
    is_smaller = (x1 + 1 - x0) * (y1 + 1 - y0) < width * height
    return (
        (x0, y0, x1 + 1, y1 + 1) if is_rectangle and on_sides.mean() > 0.7 and is_smaller else None
    )


def _cuts(outline: np.ndarray, rim: _Rim, contrast: np.ndarray) -> np.ndarray:
    """The frame's box, drawn in on each side where the camera's mask cuts the field off flat."""
    limits = np.array([0, 0, *contrast.shape[::-1]])
    centre, radii = (rim.centre.real, rim.centre.imag), (rim.radius_x, rim.radius_y)
    for side, way in enumerate((-1, -1, 1, 1)):
        axis = side % 2
        short_by = radii[axis] - way * (outline[:, axis] + 0.5 - centre[axis])
        short = outline[(short_by > 1.5) & (short_by < 0.7 * radii[axis])]
        line = np.bincount(short[:, axis], minlength=1).argmax()
        if np.count_nonzero(short[:, axis] == line) < 0.25 * radii[1 - axis]:
            continue
        # The contrast from the rim inwards, down the middle of the field.
        lines = np.arange(round(centre[axis] + way * radii[axis]), line - way * 9, -way)
        middle = np.rint(centre[1 - axis] + np.linspace(-0.2, 0.2, 21) * radii[1 - axis])
        band = contrast.take(lines, 1 - axis, mode="clip").take(
            middle.astype(int), axis, mode="clip"
        )
        profile = np.median(band, axis=axis)
        outer, inner, deeper = profile[[-10, -7, -1]]  # 1 outside the line, 2 and 8 inside
        # Retina goes on beyond a line of text, and a shadow goes on brightening inwards.
        if max(outer, np.median(profile[:-9])) < 0.25 * inner and inner > 0.65 * deeper:
            limits[side] = line + (way > 0)
    return limits


def _rays(rim: _Rim, limits: np.ndarray) -> np.ndarray:
    """A row of points for each short ray outwards across the rim, wherever that is not cut off."""
    outward = np.exp(2j * np.pi * np.arange(_RAYS) / _RAYS)
    x = rim.centre.real + rim.radius_x * outward.real
    y = rim.centre.imag + rim.radius_y * outward.imag
    rays = (x + 1j * y)[:, None] + np.outer(outward, _ALONG_RAY)
    x0, y0, x1, y1 = limits
    return rays[(x > x0 + 1) & (x < x1 - 1) & (y > y0 + 1) & (y < y1 - 1)]


def _steps(rgb: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """The point of steepest change on each ray that steps out onto a plain border."""
    if not len(rays):
        return rays.ravel()
    places = (rays - (0.5 + 0.5j)).astype(np.complex64).view(np.float32).reshape(*rays.shape, 2)
    colours = cv2.remap(rgb, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    colours = cv2.GaussianBlur(colours.astype(np.float32), (5, 1), 0)
    slopes = np.diff(colours, axis=1) ** 2 @ np.ones(3, np.float32)
    steepest = slopes.argmax(axis=1)
    inner, outer = colours[:, :5].mean(axis=1), colours[:, -5:].mean(axis=1)
    # Beyond a rim every ray ends on one colour, and it is not the red that surrounds an optic disc.
    is_plain = 3 * _distance(outer, np.median(outer, axis=0)) < _distance(inner, outer)
    is_plain &= outer[:, 0] < 1.25 * outer[:, 2] + 15
    # Shading changes by about as much all along the ray.
    is_sharp = np.sqrt(slopes.max(axis=1)) * len(_ALONG_RAY) > 2.5 * _distance(inner, outer)
    middles = (rays[:, :-1] + rays[:, 1:]) / 2
    return middles[np.arange(len(rays)), steepest][is_plain & is_sharp]


def _distance(colours: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.linalg.norm(colours - others, axis=1)


def _fit_rim(
    points: np.ndarray, tolerance: float, width: int, height: int, least: int = _LEAST_RAYS
) -> _Rim | None:
    """The rim that most points lie on, by random trials. None if fewer than `least` do."""
    if len(points) < least:
        return None
    origin, unit = complex(width, height) / 2, min(width, height)
    points = (points[:: 1 + len(points) // (_RAYS + 1)] - origin) / unit
    x, y = points.real, points.imag
    # An upright ellipse is x² + y² = stretch·(x² − y²) + b·x + c·y + d, which is linear to solve.
    terms, target = np.stack([x * x - y * y, x, y, np.ones_like(x)], axis=1), x * x + y * y
    is_circle = np.arange(_TRIALS) % 2 == 0
    picks = np.random.default_rng(0).integers(len(points), size=(_TRIALS, 4))
    picks[is_circle, 3] = picks[is_circle, 0]  # three points fix a circle
    fits = _solve(terms[picks], target[picks], is_circle)
    for trials_kept in (8, 1, 1):  # fit the best trials again, to all the points that they explain
        _, radii = _geometry(fits)
        radius = radii.mean(axis=1, keepdims=True)
        near = np.abs(fits @ terms.T - target) < 2 * radius * tolerance / unit
        near &= (radius > _LEAST_RADIUS) & (radius < np.hypot(width, height) / unit)
        # An ellipse can bend to fit a shadow, so it must explain clearly more.
        merit = near.sum(axis=1) * np.where(is_circle, 1, 0.85)
        best = np.argsort(-merit, kind="stable")[:trials_kept]
        near, is_circle = near[best], is_circle[best]
        fits = _solve(terms * near[..., None], target * near, is_circle)
    [centre], [radii] = _geometry(fits)
    support = int(near.sum())
    if support < least or not radii.all():
        return None
    return _Rim(origin + unit * complex(*centre), unit * radii[0], unit * radii[1], support)


def _solve(terms: np.ndarray, target: np.ndarray, is_circle: np.ndarray) -> np.ndarray:
    """Least squares for each trial. A heavy penalty holds a circle's stretch at zero."""
    normal = terms.mT @ terms + 1e-9 * np.eye(4)
    normal[is_circle, 0, 0] += 1e9
    return np.linalg.solve(normal, terms.mT @ target[..., None])[..., 0]


def _geometry(fits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each fit's centre and radii, in x and y. The radii are zero unless it is nearly round."""
    is_round = np.abs(fits[:, :1]) < _MOST_STRETCH
    weights = 1 + np.where(is_round, fits[:, :1], 0) * (-1, 1)
    centres = fits[:, 1:3] / (2 * weights)
    squared = fits[:, 3:] + (weights * centres**2).sum(axis=1, keepdims=True)
    return centres, np.sqrt(np.maximum(squared, 0) / weights) * is_round
