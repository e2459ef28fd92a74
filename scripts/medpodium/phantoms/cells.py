"""Made-up blood cells, for the manual's walk-throughs: `python -m medpodium.phantoms.cells`."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

from medpodium.io.tables import write_table

KINDS = ("round", "sickle", "target")
SIDE = 48
_CELLS_OF_A_PATIENT = 3
_PLASMA, _CELL = np.array([235, 220, 215]), np.array([190, 70, 85])


def draw_cells(folder: Path, patients: int, seed: int) -> pd.DataFrame:
    """Write pictures, masks and `cases.csv` into a new folder, and give that table."""
    rng, rows = np.random.default_rng(seed), []
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True)
    for number in range(patients * _CELLS_OF_A_PATIENT):
        patient = number // _CELLS_OF_A_PATIENT
        case, kind = f"cell{seed}{number:03}", KINDS[rng.integers(len(KINDS))]
        files = {"image": f"images/{case}.png", "mask": f"masks/{case}.png"}
        for pixels, name in zip(_cell(rng, kind), files.values(), strict=True):
            Image.fromarray(pixels).save(folder / name)
        about = {"patient": f"p{seed}{patient:02}", "site": "AB"[patient % 2]}
        rows.append({"case": case, **files, "shape": kind, **about})
    write_table(cases := pd.DataFrame(rows), folder / "cases.csv")
    return cases


def _cell(rng: np.random.Generator, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """A picture, and the cell's mask."""
    y, x = np.indices((SIDE, SIDE)) - rng.uniform(17, SIDE - 17, (2, 1, 1))
    place = (x + 1j * y) * np.exp(1j * rng.uniform(0, 2 * np.pi)) / rng.uniform(10, 15)
    reach = np.abs(place)
    mask = (reach < 1) & (np.abs(place - 0.6) > (0.85 if kind == "sickle" else 0))
    stain = mask * (1 - 0.8 * (kind == "target") * (np.abs(reach - 0.5) < 0.17))
    grain = ndimage.gaussian_filter(rng.normal(0, 1, mask.shape), 1.3)
    stain = ndimage.gaussian_filter(stain, 0.8) * rng.uniform(0.6, 1) + 0.8 * grain
    colours = _PLASMA + stain[..., None] * (_CELL - _PLASMA)
    return colours.clip(0, 255).astype(np.uint8), mask * np.uint8(255)


if __name__ == "__main__":
    draw_cells(Path("cells"), patients=40, seed=1)
    print("Wrote cells/cases.csv, with made-up pictures and masks.")
