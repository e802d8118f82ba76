"""A search's plan, and the space, strategy and runners that it calls for."""

from collections.abc import Sequence
from typing import Any

from pydantic import computed_field, model_validator

from rewardtune.search_service.document import Document
from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.base import Runner
from rewardtune.search_service.runners.blend import BlendRunner
from rewardtune.search_service.runners.own import OwnTrainer
from rewardtune.search_service.runners.registry import AnySubject
from rewardtune.search_service.runners.scst import Training
from rewardtune.search_service.runners.table import RecordedTable
from rewardtune.search_service.schemas.requests import Budget, StrategyName
from rewardtune.search_service.strategies.base import Observation, Strategy
from rewardtune.search_service.strategies.registry import strategy_named
from rewardtune.search_service.strategies.space import Space, Weights

# How many of the best blends are then really trained.
FINALISTS = 3


class Plan(Document):
    """All that was fixed at launch. With the stored trials, it decides what the search does."""

    strategy: StrategyName
    space: dict[str, list[int | float]]
    subject: AnySubject
    seed: int = 0
    objective: dict[str, float] | None = None
    blend: bool = False
    cold: bool = False
    max_trials: int | None = None
    max_seconds: float | None = None
    confirm: int | None = None

    @property
    def budget(self) -> Budget:
        return Budget(**self.model_dump(include=set(Budget.model_fields)))

    @property
    def is_one_trial(self) -> bool:
        is_a_point = all(len(values) == 1 for values in self.space.values())
        return is_a_point and not self.subject.is_recorded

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
    return plan.subject.space(plan.space)


def strategy_of(plan: Plan, earlier: Sequence[Observation] = ()) -> Strategy:
    return strategy_named(plan.strategy)(space_of(plan), plan.seed, earlier)


def expert_weights(plan: Plan) -> dict[str, Weights]:
    """One expert per metric, rewarded by that metric alone."""
    return {expert: {name: int(name == expert) for name in plan.space} for expert in plan.space}


def training_runner(home: Home, plan: Plan) -> Runner:
    return plan.subject.runner(home, plan.objective)


def blend_runner(home: Home, plan: Plan) -> BlendRunner:
    assert plan.training is not None
    trainer, space = training_runner(home, plan), space_of(plan)
    experts = {
        metric: trainer.task(space.identity(weights), plan.seed).key
        for metric, weights in expert_weights(plan).items()
    }
    evaluator = plan.training.evaluator(home)
    return BlendRunner(evaluator, experts, plan.training.recipe.scale_advantages)
