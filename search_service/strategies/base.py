"""The contract between a strategy and whatever runs its trials."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rewardtune.search_service.strategies.space import Space, Weights


@dataclass(frozen=True)
class Observation:
    weights: Weights
    score: float | None
    """The objective on validation; None if the trial failed."""
    collapsed: bool = False

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """Failed trials rank below collapsed ones, and those below all others."""
        score = -math.inf if self.score is None else self.score
        return self.score is not None, not self.collapsed, score


@dataclass(frozen=True)
class Round:
    """Combinations that can run side by side. Naming one again costs nothing."""

    purpose: str
    candidates: Sequence[Weights]


@dataclass(frozen=True)
class Decision:
    """What a strategy concluded from its last round, for people to read."""

    text: str
    chosen: Weights


# A round is answered with one observation per candidate, in order; a decision with none.
Rounds = Generator[Round | Decision, Sequence[Observation], None]


def best_of(observations: Sequence[Observation]) -> Observation:
    """Ties go to the earliest."""
    return max(observations, key=lambda observation: observation.rank)


@dataclass(frozen=True)
class Strategy(ABC):
    """Chooses weights from its fields and the observations sent to it, and from nothing else.

    So replaying stored results rebuilds a search after a restart. A strategy does not know its
    budget: the caller stops it, perhaps within a round, and a larger budget goes on from there.
    """

    space: Space
    seed: int = 0
    earlier: Sequence[Observation] = ()
    """Matching trials from before the launch. They may lie outside the space."""

    default_max_trials: ClassVar[int | None] = None
    learns_from_earlier: ClassVar[bool] = False

    @abstractmethod
    def rounds(self) -> Rounds: ...

    @abstractmethod
    def bounds(self) -> tuple[int, int]:
        """The fewest and the most distinct trials of a run without a budget."""

    def ranking(self, observations: Sequence[Observation]) -> list[Observation]:
        """This search's distinct observations, from the most recommended to the least."""
        return sorted(observations, key=lambda observation: observation.rank, reverse=True)
