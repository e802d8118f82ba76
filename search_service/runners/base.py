"""The contract between a search and whatever produces its trials."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from rewardtune.search_service.strategies.goal import SCORE, Goal
from rewardtune.search_service.strategies.space import Identity, Space
from rewardtune.search_service.strategies.values import Combination, Params, Weights
from rewardtune.trainer.errors import InputError, TrainingError
from rewardtune.trainer.results import Evaluation, TrainingSummary
from rewardtune.trainer.storage.files import fingerprint


@dataclass(frozen=True)
class Task:
    key: str
    weights: Weights
    """Without zeros, and in lowest terms where only ratios matter."""
    seed: int
    params: Params = field(default_factory=dict)


@dataclass(frozen=True)
class Measurement:
    score: float | None
    """None if a user's own trainer returned none."""
    evaluation: Evaluation | None
    """None for a recorded table, which has only the score, and for a user's own trainer."""
    seconds: float
    reported: dict[str, float] | None = None
    """What a user's own trainer returned."""

    def __post_init__(self) -> None:
        if self.score is not None and not math.isfinite(self.score):
            raise TrainingError(f"the score is {self.score}")

    @property
    def collapsed(self) -> bool:
        if self.reported is not None:
            return bool(self.reported.get("collapsed"))
        return self.evaluation is not None and self.evaluation.collapsed

    def lacks(self, goal: Goal) -> str | None:
        """Why it cannot be judged by this goal. It may be by another."""
        metrics = self.metrics
        for name, option in goal.needed.items():
            if name not in metrics:
                given = ", ".join(metrics)
                return (
                    f"{option}: the runner returned {given}, but no {name}. The training is "
                    f"kept, so a search with another --{option} will not repeat it."
                )
        return None

    def value(self, objective: Mapping[str, float] | None) -> float:
        if objective is None and self.score is not None:
            return self.score
        goal = Goal(objective or SCORE)
        if (value := goal.value(self.metrics)) is None:
            raise InputError(self.lacks(goal))
        return value

    @property
    def metrics(self) -> dict[str, float]:
        return metrics_of(self.score, self.evaluation, self.reported)


def metrics_of(
    score: float | None, evaluation: Evaluation | None, reported: Mapping[str, float] | None
) -> dict[str, float]:
    """Every number that was measured, by name, whichever kind of runner measured it."""
    if not (evaluation or reported):
        return {} if score is None else {"score": score}
    values: Mapping[str, object] = reported or {}
    if evaluation:
        values = vars(evaluation) | (evaluation.own_rewards or {})
    return {name: value for name, value in values.items() if isinstance(value, int | float)}


def objective_value(evaluation: Evaluation, objective: Mapping[str, float] | None) -> float:
    return Measurement(evaluation.score, evaluation, seconds=0).value(objective)


@dataclass(frozen=True)
class TrialResult:
    seconds: float
    """Of the training alone."""
    validation: Measurement
    summary: TrainingSummary | None = None


class Runner(ABC):
    """Small and picklable: it travels to a worker with every job, and never opens the database."""

    tasks_per_job: ClassVar[int] = 1
    """At most. A job costs Tune some 50 ms, which quick tasks can share."""
    uses_gpu: ClassVar[bool] = True
    uses_our_torch: ClassVar[bool] = True
    """If not, it may well use a GPU that the worker's torch cannot."""
    slow_imports: ClassVar[Sequence[str]] = ()
    """What `run` imports late. Workers start with these modules, imported once for them all."""
    checks_first_trial: ClassVar[bool] = False
    """Nothing else shows that it works, so one trial must succeed before others start."""

    @property
    @abstractmethod
    def identity(self) -> Mapping[str, object]:
        """Everything other than weights and seed that changes a training, and nothing else."""

    @property
    @abstractmethod
    def method(self) -> str:
        """Names everything that changes an evaluation of one trained model."""

    @abstractmethod
    def run(self, tasks: Sequence[Task]) -> list[TrialResult]:
        """Runs on a worker. Finds and keeps whatever an earlier attempt finished."""

    def open_job(self, tasks: Sequence[Task]) -> None:  # noqa: B027
        """In the driver, before each attempt at these tasks."""

    def close_job(self, tasks: Sequence[Task]) -> None:  # noqa: B027
        """In the driver, once their results or their failure are stored."""

    @property
    def needed_models(self) -> Collection[str]:
        """The keys of the search's other trials whose checkpoints `run` reads."""
        return ()

    @cached_property
    def id(self) -> str:
        return fingerprint(self.identity)

    def seed_of(self, seed: int) -> int:
        """The seed under which the memo files a trial that was asked for with this one."""
        return seed

    def lacks_checkpoint(self, key: str) -> bool:
        """Whether a finished trial must run again before its model can be used."""
        return False

    def is_current(self, stored: Task) -> bool:
        """Whether asking for this finished trial's weights and params would find it."""
        return True

    def task(self, weights: Identity, seed: int, params: Params | None = None) -> Task:
        seed = self.seed_of(seed)
        # Without params, a key is as it was in format 1.
        key = fingerprint([self.id, weights, seed, *sorted((params or {}).items())])
        return Task(key, dict(weights), seed, params or {})

    def task_for(self, space: Space, combination: Combination, seed: int) -> Task:
        weights, params = space.split(combination)
        return self.task(space.weights_identity(weights), seed, params)
