"""Whether the winner's lead survives fresh seeds."""

import math
import statistics
from collections.abc import Sequence

from rewardtune.search_service.schemas.searches import Verdict
from rewardtune.search_service.strategies.base import Observation
from rewardtune.search_service.strategies.space import Weights

CONFIDENCE = 0.95


def _call(weights: Weights) -> str:
    return "all-ones" if set(weights.values()) == {1} else "the starting weights"


def same_weights(start: Weights, searched: bool) -> Verdict:
    cause = f"No combination beat {_call(start)}" if searched else "These weights are all-ones"
    text = f"{cause}, so there is no gain to confirm."
    return Verdict(against=start, seeds=0, outcome="same weights", text=text)


def judge(winners: Sequence[Observation], starts: Sequence[Observation]) -> Verdict:
    """A paired t-test. The seeds must have had no part in choosing the winner."""
    from scipy.special import stdtrit

    against = starts[0].weights
    gains = [
        winner.score - start.score
        for winner, start in zip(winners, starts, strict=True)
        if winner.score is not None and start.score is not None
    ]
    seeds = len(gains)
    if seeds < 2:
        text = f"Only {seeds} of {len(winners)} fresh seeds finished, too few for a verdict."
        return Verdict(against=against, seeds=seeds, outcome="too few seeds", text=text)

    gain = statistics.fmean(gains)
    quantile = float(stdtrit(seeds - 1, (1 + CONFIDENCE) / 2))
    margin = quantile * statistics.stdev(gains) / math.sqrt(seeds)
    low, high = gain - margin, gain + margin
    verdict = Verdict(
        against=against,
        seeds=seeds,
        gain=gain,
        interval=(low, high),
        outcome="within noise",
        text=f"The winner cannot be told from {_call(against)}: the difference is within noise",
    )
    if collapses := sum(winner.collapsed for winner in winners):
        verdict.outcome = "collapses"
        verdict.text = (
            f"The winner collapsed with {collapses} of the seeds, so do not trust its gain"
        )
    elif low > 0:
        verdict.outcome, verdict.text = "better", f"The winner beats {_call(against)}"
    elif high < 0:
        verdict.outcome, verdict.text = "worse", f"The winner is worse than {_call(against)}"
    verdict.text += (
        f" ({gain:+.3f} over {seeds} fresh seeds, "
        f"{CONFIDENCE:.0%} interval {low:+.3f} to {high:+.3f})."
    )
    return verdict
