"""The preview as a search's prior, and how well it matched what was then trained."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from statistics import StatisticsError, correlation, fmean
from typing import TYPE_CHECKING

from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.base import metrics_of
from rewardtune.search_service.schemas.plans import Plan, space_of
from rewardtune.search_service.schemas.searches import MatchedTrial, PreviewMatch, Trial
from rewardtune.search_service.strategies.base import Prior
from rewardtune.search_service.strategies.values import Weights

if TYPE_CHECKING:
    from rewardtune.search_service.preview.tables import StoredPreview

_FEWEST_FOR_CORRELATION = 3


def prior_of(home: Home, plan: Plan, spreads: Callable[[], Mapping[str, float]]) -> Prior | None:
    """It loads nothing until it is asked. By then, a trial has measured any `spreads` it needs."""
    if (pinned := plan.preview) is None:
        return None
    import numpy as np

    from rewardtune.search_service.preview.landscape import Landscape

    @cache
    def landscape() -> Landscape:
        stored = _stored(home, plan)
        predictor, rewards = stored.predictor(pinned.policy), stored.table().rewards
        if plan.previews_scaled_training:
            guessed = dict(zip(rewards, predictor.chooser.scales, strict=True))
            known = guessed | dict(spreads())
            predictor = predictor.scaled_by(np.array([known[name] for name in rewards]))
        return Landscape(predictor, rewards, space_of(plan)).narrowed()

    def prior(combinations: Sequence[Weights]) -> Mapping[str, Sequence[float]]:
        found = landscape().predict(landscape().rows(combinations))
        return dict(zip(found.names, found.metrics.T.tolist(), strict=True))

    return prior


def make_table_meanwhile(home: Home, plan: Plan) -> None:
    """While Ray and the workers start. The prior waits for it, and meets any error again."""

    def make(stored: "StoredPreview") -> None:
        with suppress(Exception):
            stored.table()

    if plan.preview:
        threading.Thread(target=make, args=[_stored(home, plan)], daemon=True).start()


def _stored(home: Home, plan: Plan) -> "StoredPreview":
    from rewardtune.search_service.preview.tables import StoredPreview

    assert plan.preview is not None
    own = tuple(plan.training.own_rewards) if plan.training else ()
    return StoredPreview(home, plan.preview.dataset_id, own)


def match_of(plan: Plan, prior: Prior | None, trained: Sequence[Trial]) -> PreviewMatch | None:
    if plan.preview is None or prior is None or not trained:
        return None
    columns, trials = prior([trial.weights for trial in trained]), []
    for row, trial in enumerate(trained):
        metrics = {name: column[row] for name, column in columns.items()}
        predicted = plan.goal.value(metrics)
        trials.append(
            MatchedTrial(
                trial=trial.number, score=trial.score, objective=predicted, metrics=metrics
            )
        )
    real = [metrics_of(trial.score, trial.validation, trial.reported) for trial in trained]
    by_metric = {
        name: _correlation(list(zip(column, (each.get(name) for each in real), strict=True)))
        for name, column in columns.items()
    }
    pairs = [(each.objective, each.score) for each in trials]
    errors = [abs(one - other) for one, other in pairs if one is not None and other is not None]
    found, error = _correlation(pairs), fmean(errors) if errors else None
    return PreviewMatch(
        trials=trials,
        correlation=found,
        mean_error=error,
        correlations={name: value for name, value in by_metric.items() if value is not None},
        text=_text(len(trials), found, error, plan.preview.left_out),
    )


def _correlation(pairs: Sequence[tuple[float | None, float | None]]) -> float | None:
    # Predictions of one ratio differ by rounding alone, which must not count as a trend.
    both = [(round(one, 4), other) for one, other in pairs if one is not None and other is not None]
    if len(both) < _FEWEST_FOR_CORRELATION:
        return None
    try:
        return correlation([one for one, _ in both], [other for _, other in both])
    except StatisticsError:  # One side is constant.
        return None


def _text(count: int, found: float | None, error: float | None, left_out: Sequence[str]) -> str:
    if error is None:
        text = "The preview predicts only some of the objective's metrics."
    else:
        trials = f"{count} trained combination{'s' * (count > 1)}"
        text = f"Over {trials}, the preview's predicted objective was off by {error:.3f} on average"
        text += "." if found is None else f", with a correlation of {found:.2f}."
    return text + f" It knows nothing of {', '.join(left_out)}." * bool(left_out)
