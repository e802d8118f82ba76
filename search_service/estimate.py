"""What a search would cost, before it starts."""

import math

from sqlalchemy import Connection

from search_service.home import Home
from search_service.runners.registry import training_runner
from search_service.schemas.analysis import Estimate
from search_service.schemas.assets import Base, Dataset
from search_service.schemas.searches import Plan, Training
from search_service.store import assets, memo
from search_service.strategies.stages import FINALISTS, expert_weights, space_of, strategy_of

MOST_TRAININGS_UNASKED = 500
MOST_BLENDS_UNASKED = 10_000
# For projections only, both seen with `small` on a CPU. A sampled report against a pretraining one:
SAMPLE_COST = 1.0
BLEND_COST = 1 / 20  # against a training


def estimate(db: Connection, home: Home, plan: Plan, workers: int) -> Estimate:
    space, runner = space_of(plan), training_runner(home, plan)
    fewest, most = (min(bound, plan.max_trials or bound) for bound in strategy_of(plan).bounds())
    if plan.max_seconds is not None:
        fewest = 1
    stored = memo.finished_weights(db, runner, 0 if plan.table_id else plan.seed)
    known = sum(space.locate(weights) is not None for weights in stored)

    fewest_blends = most_blends = new_experts = 0
    if plan.blend:
        fewest_blends, most_blends = fewest, most
        fewest, most = min(fewest, FINALISTS), min(most, FINALISTS)
        experts = [dict(space.identity(weights)) for weights in expert_weights(plan).values()]
        new_experts = sum(expert not in stored for expert in experts)
    confirmations = 2 * (plan.confirm or 0)
    fewest_new = new_experts + max(0, fewest - known)
    most_new = new_experts + min(most, space.distinct_size - known) + confirmations

    measured = memo.mean_seconds(db, runner)
    seconds = measured
    if seconds is None and plan.training:
        seconds = _projected_seconds(db, plan.training)

    def wall_time(trainings: int, blends: int) -> float | None:
        if seconds is None:
            return None
        return seconds * (math.ceil(trainings / workers) + blends * BLEND_COST / workers)

    all_experts = len(plan.space) * plan.blend
    return Estimate(
        plan=plan,
        grid_size=space.size,
        fewest_trials=all_experts + fewest_blends + fewest,
        most_trials=all_experts + most_blends + most + confirmations,
        fewest_trainings=fewest_new,
        most_trainings=most_new,
        seconds_per_training=seconds,
        measured=measured is not None,
        workers=workers,
        fewest_seconds=wall_time(fewest_new, fewest_blends),
        most_seconds=wall_time(most_new, most_blends),
        refusal=_refusal(plan, most_new, most_blends),
    )


def _refusal(plan: Plan, trainings: int, blends: int) -> str | None:
    if plan.max_trials is not None:
        return None
    if trainings > MOST_TRAININGS_UNASKED:
        need = f"{trainings} new trainings, over the limit of {MOST_TRAININGS_UNASKED}"
    elif blends > MOST_BLENDS_UNASKED:
        need = f"{blends} blends, over the limit of {MOST_BLENDS_UNASKED}"
    else:
        return None
    return (
        f"max_trials: this {plan.strategy} search over {space_of(plan).size} combinations could "
        f"need {need}. Give max_trials (--max-trials) to run it anyway, or to cap it."
    )


def _projected_seconds(db: Connection, training: Training) -> float | None:
    base = assets.get(db, Base, training.base)
    studies = assets.get(db, Dataset, training.dataset).studies
    if base.seconds is None or studies is None:
        return None
    per_report = base.seconds / (base.settings.epochs * studies["train"])
    recipe = training.recipe
    return SAMPLE_COST * per_report * recipe.steps * recipe.batch_size * recipe.samples
