"""Whether two sets of reports for the same studies differ by more than chance."""

import numpy as np

from rewardtune.trainer.evaluation.bootstrap import RESAMPLES, Resampled
from rewardtune.trainer.evaluation.tallies import Tallies
from rewardtune.trainer.metrics.ragged import Floats
from rewardtune.trainer.results import Difference

METHOD = (
    f"Intervals are from {RESAMPLES:,} paired resamples of the studies, and p-values from as many "
    "random swaps of the two reports. Neither covers the seed of training, or is corrected for "
    "testing several metrics."
)
# Equal sums differ by this much when their terms are added in another order.
_DUST = 1e-11


def paired_test(ours: Tallies, theirs: Tallies, count: int = RESAMPLES) -> dict[str, Difference]:
    gains = (Resampled.of_tallies(ours, count) - Resampled.of_tallies(theirs, count)).intervals()
    columns = (each.tolist() for each in (ours.whole, theirs.whole, _p_values(ours, theirs, count)))
    return {
        name: Difference(value, against, *gains[name], p_value)
        for name, value, against, p_value in zip(ours.names, *columns, strict=True)
    }


def _p_values(ours: Tallies, theirs: Tallies, count: int) -> Floats:
    """How often swapping the two reports of random studies gives as large a difference.

    This holds its level however few studies there are, or differ. The bootstrap's tails do not.
    """
    random, lead = np.random.default_rng(0), ours.counts - theirs.counts
    moved = np.array([random.integers(2, size=len(lead)) @ lead for _ in range(count)])
    one = ours.metrics(ours.counts.sum(axis=0) - moved)
    other = ours.metrics(theirs.counts.sum(axis=0) + moved)
    as_large = np.abs(one - other) >= np.abs(ours.whole - theirs.whole) - _DUST
    p_values: Floats = (1 + as_large.sum(axis=0)) / (1 + count)
    return p_values
