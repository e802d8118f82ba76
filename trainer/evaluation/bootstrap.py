"""How far corpus metrics would move with another draw of studies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rewardtune.trainer.evaluation.tallies import Tallies
from rewardtune.trainer.results import WrittenReport

RESAMPLES = 2000
CONFIDENCE = 0.95


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Resampled:
    """K metrics, of all studies [K] and of each resample [RESAMPLES, K]."""

    names: tuple[str, ...]
    whole: NDArray[np.float64]
    resamples: NDArray[np.float64]

    @classmethod
    def of(
        cls,
        references: Sequence[str],
        candidates: Sequence[str],
        own: Mapping[str, Sequence[float]] | None = None,
    ) -> Self:
        return cls.of_tallies(Tallies.of(references, candidates, own))

    @classmethod
    def of_written(cls, written: Sequence[WrittenReport], count: int = RESAMPLES) -> Self:
        return cls.of_tallies(Tallies.of_written(written), count)

    @classmethod
    def of_tallies(cls, tallies: Tallies, count: int = RESAMPLES) -> Self:
        """The draws depend on the number of studies alone, so those of two models pair up."""
        studies, random = len(tallies.counts), np.random.default_rng(0)
        draws = (random.integers(studies, size=studies) for _ in range(count))
        totals = [np.bincount(drawn, minlength=studies) @ tallies.counts for drawn in draws]
        return cls(tallies.names, tallies.whole, tallies.metrics(np.array(totals)))

    def __sub__(self, other: "Resampled") -> "Resampled":
        return Resampled(self.names, self.whole - other.whole, self.resamples - other.resamples)

    def weighted(self, objective: Mapping[str, float]) -> list[float] | None:
        """A sum of metrics on each resample. None if it names one that is not resampled."""
        if not set(objective) <= set(self.names):
            return None
        return list(map(float, self.resamples @ [objective.get(name, 0) for name in self.names]))

    def intervals(self) -> dict[str, Interval]:
        """Percentile intervals."""
        tail = (1 - CONFIDENCE) / 2
        low, high = np.quantile(self.resamples, [tail, 1 - tail], axis=0).tolist()
        return dict(zip(self.names, map(Interval, self.whole.tolist(), low, high), strict=True))
