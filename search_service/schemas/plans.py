"""A search's plan, and the space, strategy and runners that it calls for."""

from statistics import fmean
from typing import Any

from pydantic import Field, computed_field, model_validator

from rewardtune.search_service.document import Document
from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.base import Runner
from rewardtune.search_service.runners.blend import BlendRunner
from rewardtune.search_service.runners.own import OwnTrainer
from rewardtune.search_service.runners.registry import AnySubject
from rewardtune.search_service.runners.scst import Training
from rewardtune.search_service.runners.table import RecordedTable
from rewardtune.search_service.schemas.fields import StrategyName
from rewardtune.search_service.schemas.requests import Budget
from rewardtune.search_service.strategies.base import Strategy
from rewardtune.search_service.strategies.goal import SCORE, Goal, Limit
from rewardtune.search_service.strategies.registry import strategy_named
from rewardtune.search_service.strategies.space import Space
from rewardtune.search_service.strategies.values import (
    RAW,
    Combination,
    Param,
    Params,
    Range,
    Weights,
    rounded,
)
from rewardtune.trainer.preview.policy import Policy

# How many of the best blends are then really trained.
FINALISTS = 3


class PinnedPreview(Document):
    """The preview that guides a search."""

    dataset: str
    dataset_id: str
    policy: Policy
    left_out: list[str]
    """The search's rewards that it does not know."""


class Plan(Document):
    """All that was fixed at launch. With the stored trials, it decides what the search does."""

    strategy: StrategyName
    space: dict[str, list[int | float]]
    """Each weight's values. A range is cut into steps here."""
    params: dict[str, list[Param]] = Field(default_factory=dict)
    ranges: dict[str, Range] = Field(default_factory=dict)
    """Of the weights and params that the strategy searches between their steps too."""
    baseline: Params | None = None
    """Its weights and params. None for the usual start."""
    raw_baseline: bool = False
    """The recipe scales its rewards, but the baseline's weights are raw."""
    subject: AnySubject
    seed: int = 0
    objective: dict[str, float] | None = None
    require: list[Limit] = Field(default_factory=list)
    front: list[str] = Field(default_factory=list)
    parallel: int | None = None
    blend: bool = False
    cold: bool = False
    preview: PinnedPreview | None = None
    max_trials: int | None = None
    max_seconds: float | None = None
    confirm: int | None = None
    readings: list[str] = Field(default_factory=list)
    """How its table and its history were read, and what the labeller cannot read."""
    software: dict[str, str] = Field(default_factory=dict)
    """The versions with which it was launched. Empty if they were not recorded."""

    @property
    def budget(self) -> Budget:
        return Budget(**self.model_dump(include=set(Budget.model_fields)))

    @property
    def goal(self) -> Goal:
        return Goal(self.objective or SCORE, self.require, self.front)

    @property
    def is_one_trial(self) -> bool:
        axes = space_of(self).with_its_start().axes
        return all(len(values) == 1 for values in axes.values()) and not self.subject.is_recorded

    @property
    def previews_scaled_training(self) -> bool:
        """A preview can only guess the spreads of a base's rewards, which any trial measures."""
        return bool(self.training and self.preview and not self.preview.policy.raw)

    @property
    def rivals(self) -> dict[str, Combination]:
        """What a confirmation sets the winner against, by title: the baseline, and then equal raw
        weights if they are something else."""
        space = space_of(self)
        weights, params = space.split(space.start)
        if self.is_one_trial:
            # A single training had no start to improve on, so it meets the default weights.
            weights = dict.fromkeys(self.subject.default_rewards() or weights, 1)
        title = "all-ones" if set(weights.values()) == {1} and not params else "the baseline"
        baseline = self.as_raw(weights | params) if self.raw_baseline else weights | params
        # Where size matters too, equal weights keep the baseline's sum.
        each = 1 if space.scale_free else rounded(fmean(weights.values()))
        equal = weights if len(set(weights.values())) == 1 else dict.fromkeys(weights, each)
        equal_raw = self.as_raw(equal | params)
        if space.identity(equal_raw) == space.identity(baseline):
            return {title: baseline}
        return {title: baseline, "equal raw weights": equal_raw}

    def as_raw(self, combination: Combination) -> Combination:
        is_scaled = all(combination.get(name, self.subject.scales_rewards()) for name in RAW)
        return combination | RAW if is_scaled and self.training else combination

    def scores_otherwise(self, other: "Plan") -> str | None:
        """The name of something by which one combination would get two scores, if there is any."""
        if self.subject.kind != other.subject.kind:
            return "base or table"
        ours, theirs = (
            plan.subject.scoring() | {"objective": plan.objective} for plan in (self, other)
        )
        # What only one of them has, such as a version of blending, sets no score of the other's.
        return next((name for name in ours if ours[name] != theirs.get(name, ours[name])), None)

    # The JSON of format 1 names the subject by one of these three. It is still read and written.

    @computed_field  # type: ignore[prop-decorator]
    @property
    def training(self) -> Training | None:
        """The subject if it is a base, which alone has models, reports, baselines and blends."""
        return self.subject if isinstance(self.subject, Training) else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def runner(self) -> OwnTrainer | None:
        return self.subject if isinstance(self.subject, OwnTrainer) else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def table_id(self) -> str | None:
        return self.subject.id if isinstance(self.subject, RecordedTable) else None

    @model_validator(mode="before")
    @classmethod
    def _read_format_1(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "subject" in given:
            return given
        if training := given.get("training"):
            return given | {"subject": Training.model_validate(training)}
        if runner := given.get("runner"):
            return given | {"subject": OwnTrainer.model_validate(runner)}
        return given | {"subject": {"kind": "table", "id": given.get("table_id")}}


def space_of(plan: Plan) -> Space:
    return Space(
        {name: tuple(values) for name, values in plan.space.items()},
        plan.subject.only_ratios_matter(),
        trains=not plan.subject.is_recorded,
        params={name: tuple(values) for name, values in plan.params.items()},
        ranges=plan.ranges,
        baseline=plan.baseline,
    )


def strategy_of(plan: Plan) -> Strategy:
    """As it is before it learns of any trial."""
    kind = strategy_named(plan.strategy)
    # An external trial is then chosen when it is asked for, from all that has been told.
    parallel = 1 if plan.subject.is_external else plan.parallel
    return kind(space_of(plan), plan.seed, goal=plan.goal, parallel=parallel)


def expert_weights(plan: Plan) -> dict[str, Weights]:
    """One expert per metric, rewarded by that metric alone."""
    return {expert: {name: int(name == expert) for name in plan.space} for expert in plan.space}


def training_runner(home: Home, plan: Plan) -> Runner:
    return plan.subject.runner(home, plan.objective)


def blend_runner(home: Home, plan: Plan) -> BlendRunner:
    assert plan.training is not None
    trainer, space = training_runner(home, plan), space_of(plan)
    experts = {
        metric: trainer.task_for(space, weights, plan.seed).key
        for metric, weights in expert_weights(plan).items()
    }
    evaluator = plan.training.evaluator(home)
    return BlendRunner(evaluator, experts, plan.training.recipe.scale_advantages)
