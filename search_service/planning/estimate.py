"""What a search would cost, before it starts or goes on."""

import math
from dataclasses import dataclass

from sqlalchemy import Connection

from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.scst import Training
from rewardtune.search_service.schemas.analysis import Estimate
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.plans import (
    FINALISTS,
    Plan,
    blend_runner,
    expert_weights,
    space_of,
    strategy_of,
    training_runner,
)
from rewardtune.search_service.store import assets, memo
from rewardtune.search_service.strategies.space import Identity

MOST_TRAININGS_UNASKED = 500
MOST_BLENDS_UNASKED = 10_000
# For projections only, both seen with `plain` on a CPU. A sampled report against a pretraining one:
SAMPLE_COST = 1.0
BLEND_COST = 1 / 20  # against a training


@dataclass(frozen=True)
class Done:
    """What a search that goes on has behind it."""

    explored: int = 0
    seconds: float = 0
    has_winner: bool = False
    """It will explore no further, so at most a confirmation is left."""
    confirmations: int = 0
    """Trials of that winner's confirmation."""


def trial_bounds(plan: Plan) -> tuple[int, int]:
    """The fewest and most trials of every stage together, whatever their speed."""
    fewest, most = _explored(plan)
    return _with_blending(plan, fewest), _with_blending(plan, most) + _confirmations(plan)


def estimate(db: Connection, home: Home, plan: Plan, workers: int, done: Done) -> Estimate:
    space, runner = space_of(plan), training_runner(home, plan)
    measured = memo.mean_seconds(db, runner)
    seconds = measured
    if seconds is None and plan.training:
        seconds = _projected_seconds(db, plan.training)

    scored, removed = _stored(db, home, plan)
    in_space = [identity for identity in scored if space.locate(*space.split(dict(identity)))]
    # The memo lacks its failures, and what an external search was told without a memo's name.
    own = 0 if plan.blend else done.explored
    known, known_removed = max(len(in_space), own), len(removed.intersection(in_space))
    fewest, most = (max(done.explored, 0 if done.has_winner else n) for n in _explored(plan))
    fewest_trials = _with_blending(plan, fewest)
    seconds_left = (plan.max_seconds or 0) - done.seconds

    fewest_blends = most_blends = fewest_experts = most_experts = 0
    if plan.blend:
        experts = {space.identity(weights) for weights in expert_weights(plan).values()}
        fewest_experts = most_experts = len(experts - scored)
        # Removed experts are trained again as soon as one blend is not in the memo.
        most_experts += len(experts & removed)
        blends = memo.finished_tasks(db, blend_runner(home, plan), plan.seed)
        if sum(evaluated for _, evaluated in blends) < fewest:
            fewest_experts = most_experts
        if plan.max_seconds and seconds:
            left = seconds_left - fewest_experts * seconds
            most = min(most, len(blends) + _affordable(left, seconds * BLEND_COST, workers))
        fewest_blends, most_blends = fewest - done.explored, most - done.explored
    elif plan.max_seconds and seconds:
        most = min(most, known + _affordable(seconds_left, seconds, workers))
    most_trials = _with_blending(plan, most) + _confirmations(plan)

    if plan.blend:
        fewest, most = min(fewest, FINALISTS), min(most, FINALISTS)
    fewest_new, most_new = max(0, fewest - known), 0 if done.has_winner else most - own
    if not plan.ranges and not plan.baseline:
        most_new = min(most_new, space.distinct_size - known)
    if plan.max_seconds and seconds and not plan.blend:
        most_new = min(most_new, _affordable(seconds_left, seconds, workers))
    # The winner must have its checkpoint, and which trial wins is not known yet.
    fewest_new = max(fewest_new, int(known_removed == known)) + fewest_experts
    most_new = min(most, most_new + bool(known_removed)) + most_experts
    most_new += _confirmations(plan) - done.confirmations
    most_new += plan.raw_baseline and not done.explored
    fewest_new = min(fewest_new, most_new)

    def wall_time(trainings: int, blends: int) -> float | None:
        if seconds is None:
            return None
        return seconds * (math.ceil(trainings / workers) + blends * BLEND_COST / workers)

    return Estimate(
        plan=plan,
        grid_size=space.size,
        fewest_trials=fewest_trials,
        most_trials=most_trials,
        fewest_trainings=fewest_new,
        most_trainings=most_new,
        seconds_per_training=seconds,
        measured=measured is not None,
        workers=workers,
        fewest_seconds=wall_time(fewest_new, fewest_blends),
        most_seconds=wall_time(most_new, most_blends),
        refusal=_refusal(plan, most_new, most_blends),
    )


def _explored(plan: Plan) -> tuple[int, int]:
    """The fewest and most combinations that the strategy scores."""
    fewest, most = (min(bound, plan.max_trials or bound) for bound in strategy_of(plan).bounds())
    return (fewest if plan.max_seconds is None else 1), most


def _with_blending(plan: Plan, explored: int) -> int:
    return plan.raw_baseline + explored + plan.blend * (len(plan.space) + min(explored, FINALISTS))


def _confirmations(plan: Plan) -> int:
    return (1 + len(plan.rivals)) * plan.confirm if plan.confirm else 0


def _affordable(budget: float, seconds_each: float, workers: int) -> int:
    """When the budget runs out, the other workers finish the trials that they have."""
    return max(1, math.ceil(budget / seconds_each)) + workers - 1


def _stored(db: Connection, home: Home, plan: Plan) -> tuple[set[Identity], set[Identity]]:
    """The trials that need no training to be scored, and those of them that lack a checkpoint."""
    runner = training_runner(home, plan)
    scored, removed = set(), set()
    for task, is_evaluated in memo.finished_tasks(db, runner, plan.seed):
        if not runner.is_current(task):
            continue
        identity = *sorted(task.weights.items()), *sorted(task.params.items())
        has_model = not runner.lacks_checkpoint(task.key)
        if has_model or is_evaluated:
            scored.add(identity)
            if not has_model:
                removed.add(identity)
    return scored, removed


def may_be_refused(plan: Plan) -> bool:
    return plan.max_trials is None and plan.max_seconds is None


def _refusal(plan: Plan, trainings: int, blends: int) -> str | None:
    if not may_be_refused(plan):
        return None
    if trainings > MOST_TRAININGS_UNASKED:
        need = f"{trainings} new trainings, over the limit of {MOST_TRAININGS_UNASKED}"
    elif blends > MOST_BLENDS_UNASKED:
        need = f"{blends} blends, over the limit of {MOST_BLENDS_UNASKED}"
    else:
        return None
    budgets = "max_trials (--max-trials)" + " or max_seconds" * (not plan.subject.is_external)
    return (
        f"max_trials: this {plan.strategy} search over {space_of(plan).size} combinations could "
        f"need {need}. Give {budgets} to cap it, or to run it anyway."
    )


def _projected_seconds(db: Connection, training: Training) -> float | None:
    base = assets.get(db, Base, training.base)
    studies = assets.get(db, Dataset, training.dataset).studies
    if base.seconds is None or studies is None:
        return None
    per_report = base.seconds / (base.settings.epochs * studies["train"])
    recipe = training.recipe
    return SAMPLE_COST * per_report * recipe.steps * recipe.batch_size * recipe.samples
