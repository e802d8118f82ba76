"""One search's best-so-far curve, its effects, and its trade-off."""

import math
from collections.abc import Sequence
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Connection

from rewardtune.search_service.schemas.analysis import Analysis, CurveStep, Effect, TradeOffPoint
from rewardtune.search_service.schemas.searches import CONTENDING, Search
from rewardtune.search_service.search.ledger import metrics_of_trial
from rewardtune.search_service.store import history
from rewardtune.search_service.strategies.base import EXPLORING

# Beside those of the front. More would only hide one another.
MOST_POINTS = 1000


def analyse(db: Connection, search: Search) -> Analysis:
    plan, trials = search.plan, history.scores_of(db, search.id, "weights", "params")
    scored = (trial for trial in trials if trial.score is not None and not trial.collapsed)
    effects: list[Effect] = []
    if explored := [trial for trial in scored if trial.stage in EXPLORING]:
        from rewardtune.search_service.views.effects import effects_of  # It imports numpy.

        tried = [from_json(trial.weights) | from_json(trial.params) for trial in explored]
        effects = effects_of(plan, tried, [trial.score for trial in explored])
    return Analysis(
        curve=best_so_far(trials),
        effects=[effect for effect in effects if effect.metric in plan.space],
        param_effects=[effect for effect in effects if effect.metric in plan.params],
        effects_from_blends=plan.blend,
        trade_off=_trade_off(db, search) if plan.front else [],
    )


def best_so_far(trials: Sequence[Sequence[Any]]) -> list[CurveStep]:
    """A step counts trainings, paid or reused. Blends and failures add only time.

    Confirmations are left out: they test the answer, and have no part in finding it.
    """
    trials = [trial for trial in trials if trial[0] not in ("confirmation", "history")]
    curve: list[CurveStep] = []
    best = None
    trainings, alone, paid = 0, 0.0, 0.0
    for position, (stage, score, collapsed, seconds, seconds_paid, unmet, *_) in enumerate(
        trials, 1
    ):
        trainings += stage != "blends" and score is not None
        alone, paid = alone + seconds, paid + seconds_paid
        rank = (not collapsed, score)
        contends = stage in CONTENDING and score is not None and not unmet
        if improved := contends and (best is None or rank > best):
            best = rank
        if best and (improved or position == len(trials)):
            curve.append(
                CurveStep(
                    trials=trainings,
                    seconds_alone=alone,
                    seconds_paid=paid,
                    score=best[1],
                    collapsed=not best[0],
                )
            )
    return curve


def _trade_off(db: Connection, search: Search) -> list[TradeOffPoint]:
    names, front = list(search.plan.goal.front_signs), {trial.number for trial in search.front}
    points = [
        TradeOffPoint(
            trial=trial.number,
            values=[metrics[name] for name in names],
            on_front=trial.number in front,
            imported=trial.stage == "history",
            breaks_a_limit=bool(trial.unmet),
            collapsed=trial.collapsed,
        )
        for trial in history.each_trial(db, search.id)
        if trial.stage in (*CONTENDING, "history") and trial.status == "finished"
        for metrics in [metrics_of_trial(trial)]
        if metrics.keys() >= set(names)
    ]
    stride = math.ceil(len(points) / MOST_POINTS)
    return [point for place, point in enumerate(points) if point.on_front or place % stride == 0]
