"""A task ready for ranking: its methods and cases, its metrics, and the rules that rank."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from medpodium.config.tasks import Scheme
from medpodium.rank.measures import Measure
from medpodium.rank.sheet import Sheet

Finding = tuple[str, str, str, str]  # check, method, other method, sentence


class Rule(NamedTuple):
    """A protocol, whose metrics are keys of `Field.measures`."""

    rank_by: tuple[str, ...]
    scheme: Scheme


class Answers(NamedTuple):
    """The class numbers of a classification task."""

    classes: list[str]
    truth: np.ndarray  # by case
    predicted: np.ndarray  # by run and case; -1 for a failure


@dataclass(frozen=True)
class Field:
    sheet: Sheet
    measures: dict[str, Measure]
    shown: list[str]  # the leaderboard's metrics, those that rank first
    protocols: dict[str, Rule]  # the one in force first
    answers: Answers | None = None
    # The leaderboard's name for a measure that only another protocol uses.
    aliases: dict[str, str] = field(default_factory=dict)
    notes: list[Finding] = field(default_factory=list)

    @property
    def rule(self) -> Rule:
        return next(iter(self.protocols.values()))

    @property
    def ranked(self) -> list[str]:
        return self.sheet.methods[: self.sheet.ranked]
