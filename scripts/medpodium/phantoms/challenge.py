"""A made-up challenge for the manual's organiser: `python -m medpodium.phantoms.challenge`.

Each broken team starts from the masks of team01, which is the best, and spoils them its own way.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

from medpodium.io.tables import write_table
from medpodium.phantoms.cells import KINDS, SIDE, draw_cells

_FRAGILE_MODEL = """\
class model:
    def load(self, dir_path):
        pass

    def predict(self, image):
        if image[0, 0, 0] % 4 == 0:
            raise RuntimeError("out of memory")
        return (image[..., 1] < 170).astype("uint8")
"""


def draw_challenge(folder: Path) -> None:
    """Write `public/`, `private/` and twenty entries in `teams/`, of which six are broken."""
    draw_cells(folder / "public", patients=10, seed=1)
    cases, teams = draw_cells(folder / "private", patients=12, seed=2), folder / "teams"
    rng = np.random.default_rng(0)
    for number in range(1, 14):
        _outline(rng, cases, folder / "private", teams / f"team{number:02}", error=0.5 * number)
    for name, wrong in [("team01/shape", 0.1), ("team02/shape", 0.3), ("team14", 0.2)]:
        guesses = rng.choice(KINDS, len(cases))
        labels = cases["shape"].mask(rng.random(len(cases)) < wrong, guesses)
        write_table(cases[["case"]].assign(label=labels), teams / f"{name}.csv")
    _zip(teams / "team03")
    _spoil(teams, teams / "team01/outline")


def _outline(
    rng: np.random.Generator, cases: pd.DataFrame, data: Path, team: Path, error: float
) -> None:
    (team / "outline").mkdir(parents=True)
    for case, name in cases[["case", "mask"]].to_numpy():
        mask = ndimage.shift(Image.open(data / name), rng.normal(0, error, 2), order=0)
        Image.fromarray(mask).save(team / "outline" / f"{case}.png")


def _spoil(teams: Path, best: Path) -> None:
    def copy(name: str) -> list[Path]:
        return sorted(shutil.copytree(best, teams / name / "outline").iterdir())

    for path in copy("incomplete")[::3]:
        path.unlink()
    for path in copy("cut_short")[::6]:
        _halve(path)
    for path in copy("resized"):
        Image.open(path).resize((2 * SIDE, 2 * SIDE), Image.Resampling.NEAREST).save(path)
    for path in copy("misnamed"):
        path.rename(path.with_stem(f"{path.stem}_final"))
    copy("bad_upload")
    _halve(_zip(teams / "bad_upload"))
    (teams / "fragile/outline").mkdir(parents=True)
    (teams / "fragile/outline/model.py").write_text(_FRAGILE_MODEL)


def _zip(folder: Path) -> Path:
    archive = shutil.make_archive(str(folder), "zip", folder)
    shutil.rmtree(folder)
    return Path(archive)


def _halve(path: Path) -> None:
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


if __name__ == "__main__":
    draw_challenge(Path())
    print("Wrote public/, private/ and teams/, all made up.")
