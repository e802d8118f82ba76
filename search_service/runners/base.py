"""The contract between a search and whatever produces its trials."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from search_service.strategies.space import Identity, Weights
from trainer.errors import InputError, TrainingError
from trainer.files import fingerprint
from trainer.results import Evaluation, TrainingSummary


@dataclass(frozen=True)
class Task:
    key: str
    weights: Weights
    """Without zeros, and in lowest terms where only ratios matter."""
    seed: int


@dataclass(frozen=True)
class Measurement:
    score: float
    evaluation: Evaluation | None
    """None for a recorded table, which has only the score, and for a user's own trainer."""
    seconds: float
    reported: dict[str, float] | None = None
    """What a user's own trainer returned."""

    def __post_init__(self) -> None:
        if not math.isfinite(self.score):
            raise TrainingError(f"the score is {self.score}")

    @property
    def collapsed(self) -> bool:
        if self.reported is not None:
            return bool(self.reported.get("collapsed"))
        return self.evaluation is not None and self.evaluation.collapsed

    def value(self, objective: Mapping[str, float] | None) -> float:
        if objective is None:
            return self.score
        metrics = vars(self.evaluation) if self.evaluation else self.reported or {}
        if missing := [name for name in objective if metrics.get(name) is None]:
            raise InputError(
                f"objective: the runner returned {', '.join(metrics)}, but no {missing[0]}"
            )
        return math.fsum(weight * metrics[name] for name, weight in objective.items())


def objective_value(evaluation: Evaluation, objective: Mapping[str, float] | None) -> float:
    return Measurement(evaluation.score, evaluation, seconds=0).value(objective)


@dataclass(frozen=True)
class Outcome:
    seconds: float
    """Of the training alone."""
    validation: Measurement
    summary: TrainingSummary | None = None


class Runner(ABC):
    """Small and picklable: it travels to a worker with every job, and never opens the database."""

    tasks_per_job: ClassVar[int] = 1
    """At most. A job costs Tune some 50 ms, which quick tasks can share."""
    uses_gpu: ClassVar[bool] = True

    @property
    @abstractmethod
    def identity(self) -> Mapping[str, object]:
        """Everything other than weights and seed that changes a training, and nothing else."""

    @property
    @abstractmethod
    def method(self) -> str:
        """Names everything that changes an evaluation of one trained model."""

    @abstractmethod
    def run(self, tasks: Sequence[Task]) -> list[Outcome]:
        """Runs on a worker. Finds and keeps whatever an earlier attempt finished."""

    @cached_property
    def id(self) -> str:
        return fingerprint(self.identity)

    def task(self, weights: Identity, seed: int) -> Task:
        return Task(fingerprint([self.id, weights, seed]), dict(weights), seed)
