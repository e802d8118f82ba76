"""Real training: SCST from a base."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import Field

from rewardtune.search_service.home import Home
from rewardtune.search_service.processes.log_file import logging_failure
from rewardtune.search_service.runners.base import Runner, Task, TrialResult
from rewardtune.search_service.runners.evaluator import Evaluator
from rewardtune.search_service.runners.overrides import overridden, refuse_unknown
from rewardtune.search_service.runners.own_rewards import RegisteredReward
from rewardtune.search_service.runners.subject import Subject
from rewardtune.search_service.runners.versions import Versions
from rewardtune.search_service.strategies.space import Identity
from rewardtune.search_service.strategies.values import Params
from rewardtune.search_service.tracking.progress import ProgressWriter
from rewardtune.search_service.tracking.provenance import training_environment
from rewardtune.search_service.tracking.records import Record
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.results import OnProgress, Progress, TrainingSummary
from rewardtune.trainer.rewards.registry import extras_weighed
from rewardtune.trainer.settings import TRAINING_VERSION, Decoding, Recipe
from rewardtune.trainer.storage.files import fingerprint

TrainingRecord = Record[TrainingSummary]
_DIFFERS = "differs-from-first-training"


def came_out_differently(folder: Path) -> bool:
    """Whether the checkpoint was removed, and training it again gave another model."""
    return (folder / _DIFFERS).exists()


class Training(Subject):
    """What a search of a base trains and how it evaluates, with every `auto` resolved."""

    kind: Literal["base"] = "base"
    base: str
    base_id: str
    dataset: str
    dataset_id: str
    synthetic: bool
    recipe: Recipe
    decoding: Decoding
    versions: Versions = Field(default_factory=Versions.installed)
    own_rewards: list[RegisteredReward] = Field(default_factory=list)
    """Those that the search names anywhere. Each of its evaluations measures them."""

    def runner(self, home: Home, objective: Mapping[str, float] | None) -> Runner:
        return ScstRunner(self.evaluator(home), self.base_id, self.recipe)

    def evaluator(self, home: Home) -> Evaluator:
        return Evaluator(home, self.dataset_id, self.decoding, self.versions, self.own_rewards)

    def describe(self) -> str:
        return self.base

    def scoring(self) -> dict[str, object]:
        return {
            "base or table": self.base_id,
            "recipe": self.recipe.identity,
            "decoding": self.decoding,
            **{f"{name} version": value for name, value in self.versions.pinned.items()},
            **{f"reward {each.name}": (each.id, each.smooth) for each in self.own_rewards},
        }

    def default_rewards(self) -> Sequence[str]:
        return METRICS

    def only_ratios_matter(self) -> bool:
        return True

    def scales_rewards(self) -> bool:
        return self.recipe.scale_advantages

    def default_params(self) -> Params:
        return asdict(self.recipe)

    def is_whole_param(self, name: str) -> bool:
        return any(field.name == name and field.type is int for field in fields(Recipe))

    def check_params(self, values: Mapping[str, Sequence[object]]) -> None:
        refuse_unknown(values, self.recipe, place="param")
        if "auto" in values.get("precision", ()):
            raise InputError("param: precision must be fp32 or bf16")
        # What one setting asks of another holds everywhere if it holds for their extremes.
        extremes = [
            each if isinstance(each[0], str) else (each[0], each[-1]) for each in values.values()
        ]
        for corner in itertools.product(*extremes):
            recipe = self.recipe_with(dict(zip(values, corner, strict=True)))
            for name, listed in values.items():
                for value in listed:
                    overridden(recipe, {name: value}, "param")

    def recipe_with(self, params: Mapping[str, object]) -> Recipe:
        return overridden(self.recipe, params, "param")

    def why_outdated(self) -> str | None:
        return self.versions.why_outdated()

    def refuse_changed_code(self, home: Home) -> None:
        super().refuse_changed_code(home)
        for reward in self.own_rewards:
            reward.refuse_changed_code(home)


@dataclass(frozen=True)
class ScstRunner(Runner):
    evaluator: Evaluator
    base_id: str
    recipe: Recipe

    slow_imports = ("rewardtune.trainer.training.scst",)

    @property
    def identity(self) -> Mapping[str, object]:
        return {"base": self.base_id, "recipe": self.recipe.identity, "version": TRAINING_VERSION}

    @property
    def method(self) -> str:
        return self.evaluator.method

    def task(self, weights: Identity, seed: int, params: Params | None = None) -> Task:
        """A param is part of the recipe, so a search that fixes the same value shares the trial.
        An extra reward's version changes only the trainings that weigh it."""
        if params:
            return replace(self._with(params).task(weights, seed), params=params)
        task = super().task(weights, seed)
        versions: list[object] = [reward.version for reward in extras_weighed(task.weights)]
        for reward in self.evaluator.own_rewards:
            if reward.name in task.weights:
                versions.append([reward.id, reward.smooth and self.recipe.smooth_rewards])
        return replace(task, key=fingerprint([task.key, *versions])) if versions else task

    def is_current(self, stored: Task) -> bool:
        identity = tuple(sorted(stored.weights.items()))
        return self.task(identity, stored.seed, stored.params).key == stored.key

    def _with(self, params: Params) -> "ScstRunner":
        return replace(self, recipe=overridden(self.recipe, params, "param"))

    def lacks_checkpoint(self, key: str) -> bool:
        return not self.evaluator.home.checkpoint(key).exists()

    def run(self, tasks: Sequence[Task]) -> list[TrialResult]:
        # A cluster's machines may not all have the same rewardtune.
        self.evaluator.versions.require_installed()
        with logging_failure(*(self.evaluator.home.log(f"trial-{task.key}") for task in tasks)):
            return [self._run(task) for task in tasks]

    def _run(self, task: Task) -> TrialResult:
        home = self.evaluator.home
        folder, on_progress = home.model(task.key), ProgressWriter(home.progress(task.key))
        with home.sole_use(folder):
            record = earlier = TrainingRecord.find(folder)
            if record is None or not home.checkpoint(task.key).exists():
                record = TrainingRecord.make(folder, partial(self._train, task), on_progress)
                if earlier and earlier.summary != record.summary:
                    (folder / _DIFFERS).touch()
        on_progress(Progress("validating", 0, 1))
        return TrialResult(record.seconds, self.evaluator.measure(task.key, "val"), record.summary)

    def _train(self, task: Task, on_progress: OnProgress) -> TrainingSummary:
        from rewardtune.trainer.training.scst import train_trial

        home = self.evaluator.home
        summary = train_trial(
            self.evaluator.dataset,
            home.model(self.base_id),
            self._with(task.params).recipe,
            task.weights,
            task.seed,
            home.model(task.key),
            on_progress,
            self.evaluator.hosted_rewards,
        )
        return replace(summary, environment=training_environment())
