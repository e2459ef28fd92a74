"""Another method's answers, as a method that works on them reads them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from medpodium.config.metrics import FAILURES
from medpodium.io.matching import masks_by_case
from medpodium.io.tables import load_table
from medpodium.models.answers import Chances, load_chances


@dataclass(frozen=True)
class Member:
    """One run of a method. Scoring has already checked its answers, and put them in one form."""

    name: str
    scores: Path
    predictions: Path
    cases: pd.DataFrame  # those that its task scores
    answers: Path | None = None  # the folder of the job that made them

    @cached_property
    def _answered(self) -> pd.DataFrame:
        scores = load_table(self.scores, numbers=["value"])
        return scores[~scores["status"].isin(FAILURES)]

    def classes(self) -> pd.DataFrame:
        """By case: `predicted`, and the probabilities, which are NaN where it gave none."""
        answers = self._answered[self._answered["metric"] != "truth"]
        return answers.pivot(index="case", columns="metric", values="value")

    def quantities(self) -> pd.DataFrame:
        answers = self._answered[self._answered["metric"] == "predicted"]
        return answers.pivot(index="case", columns="label", values="value")

    @cached_property
    def masks(self) -> dict[str, Path]:
        """The files of its usable masks, by case."""
        usable = set(self._answered["case"])
        found = masks_by_case(self.predictions, self.cases)[0] if usable else {}
        return {case: path for case, path in found.items() if case in usable}

    def chances(self, case: str) -> Chances | None:
        """Only those that a job kept. Any among ready-made masks were never checked."""
        return load_chances(self.answers, case) if self.answers else None

    @property
    def no_answer(self) -> tuple[str, str]:
        """The status and the cause for a case on which it failed."""
        return "missing", f"'{self.name}' has no answer for this case"
