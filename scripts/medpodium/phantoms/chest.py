"""A frontal chest X-ray, and the mask of its infection."""

import numpy as np

from medpodium.phantoms.paint import clouds, glow, inside, plane, to_bytes


def draw_chest(
    rng: np.random.Generator, shape: tuple[int, int], infected: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A grey uint8 picture, and a boolean mask that is empty unless the chest is infected."""
    x, y = _pose(rng, shape)
    lungs = _lungs(rng, x, y)
    density = _body(rng, x, y) - lungs * (rng.uniform(0.42, 0.5) - _vessels(rng, x, y))
    density += _bones(rng, x, y, lungs)
    mask = np.zeros(shape, bool)
    if infected:
        patches = _patches(rng, x, y, lungs)
        mask = patches * lungs > 0.5
        mottle = 1 + 0.2 * clouds(rng, shape, 36)
        density += rng.uniform(0.27, 0.42) * patches * lungs * mottle
    # Without markings of its own, one chest would pass for a copy of another.
    markings = (0.015 + 0.008 * lungs) * clouds(rng, shape, 30) + 0.014 * clouds(rng, shape, 52)
    grain = markings + 0.008 * rng.standard_normal(shape, dtype=np.float32)
    exposed = np.maximum(density + grain, 0) ** rng.uniform(0.85, 1.2) * rng.uniform(0.92, 1.05)
    return to_bytes(exposed), mask


def _pose(rng: np.random.Generator, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates on a body that is shifted, tilted and bent a little."""
    x, y = plane(*shape)
    tilt = rng.uniform(-0.08, 0.08)
    x, y = x + tilt * y + rng.uniform(-0.08, 0.08), y - tilt * x + rng.uniform(-0.1, 0.1)
    return (
        x * rng.uniform(0.92, 1.14) + 0.02 * clouds(rng, shape, 4),
        y * rng.uniform(0.9, 1.12) + 0.026 * clouds(rng, shape, 5),
    )


def _body(rng: np.random.Generator, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    out = np.abs(x)
    shoulders = inside(rng.uniform(0.12, 0.32) * out - rng.uniform(0.92, 1.1) - y, 0.09)
    trunk = inside(out - rng.uniform(0.82, 1), 0.12) * shoulders
    arms = inside(np.abs(out - 1.02 - rng.uniform(0.05, 0.5) * (y + 0.5)) - 0.15, 0.1) * shoulders
    neck = inside(out - rng.uniform(0.2, 0.34), 0.1)
    flesh = np.maximum(np.maximum(trunk, 0.75 * arms), 0.9 * neck)
    windpipe = glow(x, 0.04) * inside(y + 0.4, 0.1)
    stomach = glow(np.hypot(x - rng.uniform(0.3, 0.45), 1.5 * (y - 0.78)), 0.13)
    shade = 0.66 + 0.09 * y + 0.08 * glow(x, 0.25) + 0.02 * clouds(rng, x.shape, 7)
    return 0.04 + flesh * (shade - 0.16 * windpipe - rng.uniform(0, 0.25) * stomach)


def _lungs(rng: np.random.Generator, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """How much air each ray meets, from 0 to 1."""
    out = np.abs(x)
    rise = np.maximum(0.3 - y, 0) / rng.uniform(0.98, 1.12)
    cage = inside((np.abs(out - 0.27) / 0.47) ** 2.2 + rise**3.2 - 1, 0.24)
    domes = rng.uniform(0.6, 1.6) * (out - rng.uniform(0.28, 0.42)) ** 2
    floor = rng.uniform(0.32, 0.58) + rng.uniform(0, 0.1) * np.tanh(8 * x) + domes
    middle = inside(rng.uniform(0.1, 0.14) - out, 0.055)
    heart = np.hypot((x - 0.11 - 0.16 * (y - 0.3)) / rng.uniform(0.29, 0.38), (y - 0.32) / 0.4)
    aorta = np.hypot(x - 0.1, y + 0.27) / 0.1
    clear = inside(1 - heart, 0.12) * inside(1 - aorta, 0.25)
    return cage * middle * inside(y - floor, 0.035) * (0.1 + 0.9 * clear)


def _vessels(rng: np.random.Generator, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Streaks that fan out from each lung's root, and fade."""
    across, down = np.abs(x) - 0.1, y + 0.02
    bearing = np.arctan2(down, across) + 0.12 * clouds(rng, x.shape, 12)
    streaks = np.sin(rng.uniform(13, 19) * bearing + 1.5 * clouds(rng, x.shape, 6))
    mesh = glow(clouds(rng, x.shape, 26), 0.35)
    return glow(np.hypot(across, 0.7 * down), 0.3) * (0.12 + 0.05 * streaks) + 0.04 * mesh


def _bones(rng: np.random.Generator, x: np.ndarray, y: np.ndarray, lungs: np.ndarray) -> np.ndarray:
    out = np.abs(x)
    pitch, phase = rng.uniform(30, 44), rng.uniform(0, 2 * np.pi)
    arch = y - rng.uniform(0.7, 1.1) * (out - 0.28) ** 2 - 0.5 * out**5
    back_ribs = inside(0.25 - np.sin(pitch * arch + phase), 0.35)
    front_ribs = inside(0.4 - np.sin(0.8 * pitch * (y + 0.6 * out) + phase), 0.5)
    cage = inside(out - 0.77, 0.03) * inside(np.abs(y + 0.02) - 0.72, 0.1)
    ribs = (0.075 * back_ribs + 0.03 * front_ribs * inside(0.3 - out, 0.1)) * (0.2 + 0.8 * lungs)
    collar = y + rng.uniform(0.48, 0.58) + rng.uniform(0.2, 0.38) * out + 0.02 * np.sin(9 * out)
    collarbones = inside(np.abs(collar) - 0.028, 0.012) * inside(np.abs(out - 0.43) - 0.34, 0.03)
    spine = inside(out - 0.085, 0.02) * (1 - 0.6 * glow(np.sin(0.7 * pitch * y + phase), 0.3))
    joints = inside(np.hypot(out - 0.95, y + 0.58) - 0.12, 0.025)
    return ribs * cage + 0.1 * collarbones + 0.06 * spine + 0.1 * joints


def _patches(
    rng: np.random.Generator, x: np.ndarray, y: np.ndarray, lungs: np.ndarray
) -> np.ndarray:
    """Two to four ragged opacities, each centred in the middle or lower part of a lung."""
    sites = np.flatnonzero((lungs > 0.9) & (y > -0.35))
    distance = np.full(x.shape, np.inf, np.float32)
    for site in rng.choice(sites, rng.integers(2, 5)):
        reach = np.hypot(x - x.flat[site], 0.75 * (y - y.flat[site]))
        distance = np.minimum(distance, reach - rng.uniform(0.13, 0.24))
    return inside(distance + 0.025 * clouds(rng, x.shape, 12), 0.045)
