"""From a request to what will be done, with every default and `auto` resolved."""

from datetime import UTC, datetime

from sqlalchemy import Connection

from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.overrides import overridden, refuse_unknown
from rewardtune.search_service.planning.subjects import resolve_subject
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.plans import Plan, space_of, strategy_of, training_runner
from rewardtune.search_service.schemas.requests import (
    BaseRequest,
    SearchRequest,
)
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store import assets, memo
from rewardtune.search_service.strategies.base import Observation
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.presets import PRESETS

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


def plan_search(db: Connection, request: SearchRequest, settings: Settings) -> Plan:
    subject, space = resolve_subject(db, request, settings)
    plan = Plan(
        strategy=request.strategy,
        space=space,
        subject=subject,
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
    return plan


def earlier_observations(db: Connection, home: Home, plan: Plan) -> list[Observation]:
    """The memo's trials of this runner and seed that reward the same metrics."""
    # Blends score on another scale than trainings, and their strategy sees blends alone.
    if plan.cold or plan.blend or not strategy_of(plan).learns_from_earlier:
        return []
    space, observations = space_of(plan), []
    for stored, result in memo.earlier_results(db, training_runner(home, plan), plan.seed):
        weights = space.locate(stored)
        if weights is None and stored.keys() == plan.space.keys():
            weights = {name: stored[name] for name in plan.space}
        if weights is not None and not result.lacks(plan.objective):
            score = result.value(plan.objective)
            observations.append(Observation(weights, score, result.collapsed, result.metrics))
    return observations
