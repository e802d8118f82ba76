"""ROUGE-L: the F-measure of the longest common subsequence."""

import numpy as np

from rewardtune.trainer.metrics.compiled import kernel
from rewardtune.trainer.metrics.ragged import Floats, Ints, Ragged

BETA = 1.2


def rouge_l(candidates: Ragged, references: Ragged, reference_ids: Ints) -> Floats:
    """No row may be empty: an empty text is one empty token."""
    common = np.zeros(len(reference_ids), np.int64)
    reference_lengths = references.lengths_of(reference_ids)
    row = np.empty(reference_lengths.max(initial=0), np.int64)
    _common_lengths(candidates, references, reference_ids, row, common)
    weighted_length = candidates.lengths + BETA**2 * reference_lengths
    scores: Floats = (1 + BETA**2) * common / weighted_length
    return scores


@kernel
def _common_lengths(
    candidates: Ragged, references: Ragged, reference_ids: Ints, row: Ints, common: Ints
) -> None:
    for item in range(len(common)):
        first = references.starts[reference_ids[item]]
        length = references.starts[reference_ids[item] + 1] - first
        row[:length] = 0
        for position in range(candidates.starts[item], candidates.starts[item + 1]):
            token = candidates.values[position]
            left = diagonal = 0
            for column in range(length):
                above = row[column]
                left = max(
                    left, max(above, diagonal + (references.values[first + column] == token))
                )
                row[column], diagonal = left, above
        common[item] = row[length - 1]
