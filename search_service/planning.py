"""From a request to what will be done, with every default and `auto` resolved."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from search_service.home import Home
from search_service.overrides import overridden, refuse_unknown
from search_service.runners.registry import training_runner
from search_service.runners.table import ScoreTable, parse_table
from search_service.schemas.assets import Base, Dataset
from search_service.schemas.requests import BaseRequest, DatasetRequest, SearchRequest
from search_service.schemas.searches import Plan, Training
from search_service.store import assets, memo
from search_service.strategies.base import Observation
from search_service.strategies.registry import STRATEGIES
from search_service.strategies.stages import space_of
from trainer.data.sources import read_studies
from trainer.errors import InputError
from trainer.metrics.names import METRICS
from trainer.settings import PRESETS

# Blends are cheap, so a strategy that never ends by itself is given more of them than trainings.
DEFAULT_BLENDS = 40


def plan_dataset(request: DatasetRequest) -> Dataset:
    settings = PRESETS[request.preset].data
    refuse_unknown(request.recipe, settings)
    punctuation = {"punctuation": request.punctuation} if request.punctuation else {}
    settings = overridden(settings, {**request.recipe, **punctuation})
    try:
        path = request.path.expanduser().resolve()
        images = request.images and request.images.expanduser().resolve()
        read_studies(path, images)
    except (ValueError, OSError, RuntimeError) as error:
        raise InputError(f"path: {error}") from None
    return Dataset(
        name=request.name,
        preset=request.preset,
        path=str(path),
        images=str(images) if images else None,
        settings=settings,
        created_at=datetime.now(UTC),
    )


def plan_base(db: Connection, request: BaseRequest) -> Base:
    dataset = assets.get_finished(db, Dataset, request.dataset)
    preset = request.preset or dataset.preset
    settings = PRESETS[preset].pretraining
    refuse_unknown(request.recipe, settings)
    model = {"model": request.model} if request.model else {}
    return Base(
        name=request.name,
        preset=preset,
        dataset=dataset.name,
        settings=overridden(settings, {**request.recipe, **model}),
        created_at=datetime.now(UTC),
    )


@dataclass(frozen=True)
class PlannedSearch:
    plan: Plan
    table: ScoreTable | None


def plan_search(db: Connection, request: SearchRequest) -> PlannedSearch:
    table = None if request.table is None else parse_table(request.table)
    max_trials = request.max_trials
    if max_trials is None and (default := STRATEGIES[request.strategy].default_max_trials):
        max_trials = DEFAULT_BLENDS if request.blend else default
    plan = Plan(
        strategy=request.strategy,
        space={n: list(v) for n, v in table.space.values.items()} if table else _space(request),
        training=None if table else _training(db, request),
        table_id=table.id if table else None,
        seed=request.seed,
        objective={str(name): w for name, w in (request.objective or {}).items()} or None,
        blend=request.blend,
        cold=request.cold,
        max_trials=max_trials,
        max_seconds=request.max_seconds,
        confirm=request.confirm,
    )
    if plan.blend and len(plan.space) < 2:
        raise InputError("blend: it needs at least two metrics")
    return PlannedSearch(plan, table)


def earlier_observations(db: Connection, home: Home, plan: Plan) -> list[Observation]:
    """The memo's trials of this runner and seed that reward the same metrics."""
    # Blends score on another scale than trainings, and their strategy sees blends alone.
    if plan.cold or plan.blend or not STRATEGIES[plan.strategy].learns_from_earlier:
        return []
    space, observations = space_of(plan), []
    seed = plan.seed if plan.training else 0
    for stored, result in memo.earlier_results(db, training_runner(home, plan), seed):
        weights = space.locate(stored)
        if weights is None and stored.keys() == plan.space.keys():
            weights = {name: stored[name] for name in plan.space}
        if weights is not None:
            observations.append(
                Observation(weights, result.value(plan.objective), result.collapsed)
            )
    return observations


def _space(request: SearchRequest) -> dict[str, list[int | float]]:
    free = range(0 if request.allow_zero else 1, request.max_weight + 1)
    space: dict[str, list[int | float]] = {name: list(free) for name in request.metrics or METRICS}
    return space | {name: [weight] for name, weight in request.fixed.items()}


def _training(db: Connection, request: SearchRequest) -> Training:
    assert request.base is not None
    base = assets.get_finished(db, Base, request.base)
    dataset = assets.get(db, Dataset, base.dataset)
    assert base.summary is not None
    assert dataset.content_id is not None
    preset = PRESETS[base.preset]
    refuse_unknown(request.recipe, preset.recipe, preset.decoding)
    recipe = overridden(preset.recipe, request.recipe)
    if recipe.precision == "auto":
        recipe = replace(recipe, precision=base.summary.precision)
    return Training(
        base=base.name,
        base_id=base.summary.content_id,
        dataset=dataset.name,
        dataset_id=dataset.content_id,
        synthetic=dataset.synthetic,
        recipe=recipe,
        decoding=overridden(preset.decoding, request.recipe),
    )
