"""From a request to what will be done, with every default and `auto` resolved."""

from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from rewardtune.search_service.cluster.slurm import DEFAULT_PARALLEL
from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.previews import pin_preview
from rewardtune.search_service.planning.spaces import with_baseline, with_params
from rewardtune.search_service.planning.subjects import resolve_subject
from rewardtune.search_service.runners.overrides import overridden, refuse_unknown
from rewardtune.search_service.runners.table import RecordedTable
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.fields import FIRST_FRESH_SEED
from rewardtune.search_service.schemas.plans import Plan, space_of, strategy_of, training_runner
from rewardtune.search_service.schemas.requests import (
    BaseRequest,
    Budget,
    EarlierTrial,
    SearchRequest,
)
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store import assets, memo
from rewardtune.search_service.strategies.base import Observation
from rewardtune.search_service.strategies.goal import Goal
from rewardtune.search_service.strategies.registry import strategy_named
from rewardtune.search_service.tracking.provenance import installed
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.presets import PRESETS

# Blends are cheap, so a strategy that never ends by itself is given more of them than trainings.
DEFAULT_BLENDS = 40
DEFAULT_PREVIEWED = 4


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
    # A table brings its own params.
    params = {name: list(values) for name, values in space.params.items()} | request.param
    space = with_params(space, params, request.range_steps, subject)
    if not strategy_named(request.strategy).searches_ranges:
        space = replace(space, ranges={})
    space = with_baseline(space, request.baseline, params, subject)
    as_given = {"strategy", "seed", "objective", "front", "parallel", "blend", "cold"}
    plan = Plan(
        **request.model_dump(include=as_given | set(Budget.model_fields)),
        subject=subject,
        space={name: list(values) for name, values in space.values.items()},
        params={name: list(values) for name, values in space.params.items()},
        ranges=dict(space.ranges),
        baseline=space.baseline,
        require=list(request.goal.limits),
        software=installed("numpy", "scipy"),
    )
    if isinstance(subject, RecordedTable) and subject.reading:
        plan.readings.append(subject.reading)
    if plan.confirm:
        subject.check_confirmation()
    if subject.is_submitted():
        plan.parallel = plan.parallel or DEFAULT_PARALLEL
    plan.raw_baseline = request.raw_baseline and plan.as_raw(space.start) != space.start
    if request.preview:
        plan.preview = pin_preview(db, plan, request.dataset)
        plan.max_trials = plan.max_trials or DEFAULT_PREVIEWED
    if plan.max_trials is None and (default := strategy_of(plan).default_max_trials):
        plan.max_trials = DEFAULT_BLENDS if plan.blend else default
    _refuse_what_cannot_work(plan)
    _refuse_other_spaces(plan, request.earlier or [])
    return plan


def _refuse_what_cannot_work(plan: Plan) -> None:
    if plan.blend and len(plan.space) < 2:
        raise InputError("blend: it needs at least two metrics")
    for name, field in plan.goal.needed.items():
        if plan.blend and name.startswith("image_gain"):
            raise InputError(f"{field}: blends are scored without {name}")
    if plan.raw_baseline and sum(len(values) == 1 for values in plan.space.values()) > 1:
        raise InputError("raw_baseline: scaling it could keep at most one weight fixed")


def _refuse_other_spaces(plan: Plan, earlier: list[EarlierTrial]) -> None:
    for place, trial in enumerate(earlier):
        if set(trial.weights) != set(plan.space) or set(trial.params) != set(plan.params):
            raise InputError(f"earlier.{place}: it must have the weights and params of the search")


def earlier_observations(
    db: Connection, home: Home, plan: Plan, recorded: list[EarlierTrial] | None = None
) -> list[Observation]:
    """The memo's trials of this runner that reward the same metrics, with any search's seed.

    Never those of fresh seeds, which must have no part in choosing what they then test.
    """
    # Blends score on another scale than trainings, and their strategy sees blends alone.
    if plan.cold or plan.blend or not strategy_of(plan).learns_from_earlier:
        return []
    if recorded is not None:
        return [Observation(**dict(trial)) for trial in recorded]
    space, runner, observations = space_of(plan), training_runner(home, plan), []
    defaults = plan.subject.default_params()
    for task, result in memo.earlier_results(db, runner, FIRST_FRESH_SEED):
        given = defaults | task.params
        others = given.keys() - plan.params.keys()
        if plan.params.keys() - given.keys() or any(given[n] != defaults.get(n) for n in others):
            continue
        params = {name: given[name] for name in plan.params}
        if located := space.locate(task.weights, params):
            weights = space.split(located)[0]
        elif task.weights.keys() == plan.space.keys():
            weights = {name: task.weights[name] for name in plan.space}
        else:
            continue
        if runner.is_current(task) and not result.lacks(Goal(plan.goal.objective)):
            score, metrics = result.value(plan.objective), result.metrics
            observations.append(
                Observation(weights, score, result.collapsed, metrics, params, seed=task.seed)
            )
    return observations
