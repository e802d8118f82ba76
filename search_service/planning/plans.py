"""From a request to what will be done, with every default and `auto` resolved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.overrides import overridden, refuse_unknown
from rewardtune.search_service.runners.own import describe_trainer
from rewardtune.search_service.runners.own_identity import in_its_project
from rewardtune.search_service.runners.registry import training_runner
from rewardtune.search_service.runners.table import ScoreTable, parse_table
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.requests import (
    BaseRequest,
    SearchRequest,
    refuse_other_names,
)
from rewardtune.search_service.schemas.searches import OwnTrainer, Plan, Training
from rewardtune.search_service.schemas.versions import Versions
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store import assets, memo
from rewardtune.search_service.store.own_trainers import own_trainers
from rewardtune.search_service.strategies.base import Observation
from rewardtune.search_service.strategies.stages import space_of, strategy_of
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.settings import PRESETS

# Blends are cheap, so a strategy that never ends by itself is given more of them than trainings.
DEFAULT_BLENDS = 40


def plan_base(db: Connection, request: BaseRequest) -> Base:
    dataset = assets.get_finished(db, Dataset, request.dataset)
    preset = request.preset or dataset.preset
    defaults = PRESETS[preset].pretraining
    refuse_unknown(request.recipe, defaults)
    overrides = request.recipe | ({"model": request.model} if request.model else {})
    # Each model has its own defaults, so it is settled first.
    model = overridden(defaults, {"model": overrides.get("model", defaults.model)}).model
    return Base(
        name=request.name,
        preset=preset,
        dataset=dataset.name,
        settings=overridden(PRESETS[preset].pretraining_of(model), overrides),
        created_at=datetime.now(UTC),
    )


@dataclass(frozen=True)
class PlannedSearch:
    plan: Plan
    table: ScoreTable | None


def plan_search(db: Connection, request: SearchRequest, settings: Settings) -> PlannedSearch:
    table = None if request.table is None else parse_table(request.table)
    runner = _own_trainer(db, request, settings)
    plan = Plan(
        strategy=request.strategy,
        space=(
            {name: list(values) for name, values in table.space.values.items()}
            if table
            else _space(request, runner.rewards if runner else METRICS)
        ),
        training=_training(db, request) if request.base else None,
        runner=runner,
        table_id=table.id if table else None,
        seed=request.seed,
        objective=request.objective,
        blend=request.blend,
        cold=request.cold,
        max_trials=request.max_trials,
        max_seconds=request.max_seconds,
        confirm=request.confirm,
    )
    if plan.max_trials is None and (default := strategy_of(plan).default_max_trials):
        plan.max_trials = DEFAULT_BLENDS if plan.blend else default
    if plan.blend and len(plan.space) < 2:
        raise InputError("blend: it needs at least two metrics")
    return PlannedSearch(plan, table)


def earlier_observations(db: Connection, home: Home, plan: Plan) -> list[Observation]:
    """The memo's trials of this runner and seed that reward the same metrics."""
    # Blends score on another scale than trainings, and their strategy sees blends alone.
    if plan.cold or plan.blend or not strategy_of(plan).learns_from_earlier:
        return []
    space, observations = space_of(plan), []
    seed = 0 if plan.table_id else plan.seed
    for stored, result in memo.earlier_results(db, training_runner(home, plan), seed):
        weights = space.locate(stored)
        if weights is None and stored.keys() == plan.space.keys():
            weights = {name: stored[name] for name in plan.space}
        if weights is not None and not result.lacks(plan.objective):
            observations.append(
                Observation(weights, result.value(plan.objective), result.collapsed)
            )
    return observations


def _own_trainer(db: Connection, request: SearchRequest, settings: Settings) -> OwnTrainer | None:
    if request.runner is None:
        return None
    trainer = describe_trainer(Home.open(settings.home), settings.runners, request.runner)
    refuse_other_names("metrics", request.metrics or (), trainer.rewards)
    refuse_other_names("fixed", request.fixed, trainer.rewards)
    return in_its_project(trainer, own_trainers(db))


def _space(request: SearchRequest, rewards: Sequence[str]) -> dict[str, list[int | float]]:
    free = range(0 if request.allow_zero else 1, request.max_weight + 1)
    space: dict[str, list[int | float]] = {name: list(free) for name in request.metrics or rewards}
    return space | {name: [weight] for name, weight in request.fixed.items()}


def _training(db: Connection, request: SearchRequest) -> Training:
    assert request.base is not None
    base = assets.get_finished(db, Base, request.base)
    dataset = assets.get(db, Dataset, base.dataset)
    assert base.summary is not None
    assert dataset.content_id is not None
    preset = PRESETS[base.preset]
    refuse_unknown(request.recipe, preset.recipe, preset.decoding)
    decoding = overridden(preset.decoding, request.recipe)
    defaults = preset.recipe if decoding.repetition_penalty else preset.recipe.without_penalty()
    recipe = overridden(defaults, request.recipe)
    if recipe.precision == "auto":
        recipe = replace(recipe, precision=base.summary.precision)
    return Training(
        base=base.name,
        base_id=base.summary.content_id,
        dataset=dataset.name,
        dataset_id=dataset.content_id,
        synthetic=dataset.synthetic,
        recipe=recipe,
        decoding=decoding,
        versions=Versions.installed(request.blend),
    )
