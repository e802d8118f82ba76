"""The contract between a strategy and whatever runs its trials."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from rewardtune.search_service.strategies.space import Space, Weights

Stage = Literal["search", "experts", "blends", "finalists", "confirmation"]
# The stages in which the strategy chooses. The budgets apply to these.
EXPLORING: tuple[Stage, ...] = ("search", "blends")


@dataclass(frozen=True)
class Observation:
    weights: Weights
    score: float | None
    """The objective on validation; None if the trial failed."""
    collapsed: bool = False
    metrics: Mapping[str, float] = field(default_factory=dict)
    """All that was measured on validation. Empty in the `earlier` trials of a format 1 search."""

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
    stage: Stage = "search"
    fresh_seeds: Sequence[int] = ()
    """In place of the search's seed. This and `stage` are set by the stages around a strategy."""

    def trials(self, seed: int) -> list[tuple[Weights, int]]:
        seeds = self.fresh_seeds or [seed]
        return [(weights, each) for each in seeds for weights in self.candidates]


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

    summary: ClassVar[str]
    """For whoever chooses among strategies."""
    default_max_trials: ClassVar[int | None] = None
    learns_from_earlier: ClassVar[bool] = False
    exhaustive: ClassVar[bool] = False
    """It tries every combination, so its rounds decide nothing."""
    varies_one_weight: ClassVar[bool] = False
    """Each of a round's candidates differs from the first in one weight."""
    note_on_ranking: ClassVar[str | None] = None
    """For the result, if the winner need not have the highest score."""

    @abstractmethod
    def rounds(self) -> Rounds: ...

    @abstractmethod
    def bounds(self) -> tuple[int, int]:
        """The fewest and the most distinct trials of a run without a budget."""

    def ranking(self, observations: Sequence[Observation]) -> list[Observation]:
        """This search's distinct observations, from the most recommended to the least."""
        return sorted(observations, key=lambda observation: observation.rank, reverse=True)
