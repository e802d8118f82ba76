"""Every way in which a phrase of a candidate matches a phrase of its reference."""

import numpy as np
from numpy.typing import NDArray

from rewardtune.trainer.metrics.compiled import kernel
from rewardtune.trainer.metrics.meteor.paraphrases import LONGEST_PHRASE
from rewardtune.trainer.metrics.meteor.tables import EXACT, PARAPHRASE, MatchTables
from rewardtune.trainer.metrics.ragged import Ints
from rewardtune.trainer.metrics.trie import ABSENT, find

CANDIDATE, REFERENCE = range(2)
# A match is a row: START + side, LENGTH + side, MODULE.
START, LENGTH, MODULE, MATCH_COLUMNS = 0, 2, 4, 5
# An occurrence of a phrase is a row, linked to the next occurrence of the same phrase.
_PHRASE, _POSITION, _WORDS, _NEXT, OCCURRENCE_COLUMNS = range(5)

Shorts = NDArray[np.int16]


@kernel
def list_matches(
    tables: MatchTables,
    candidate: Ints,
    reference: Ints,
    first: Shorts,
    occurrences: Ints,
    matches: Shorts,
) -> int:
    """Fill `matches` in METEOR's order, which breaks ties in the alignment.

    Returns their number, even if they did not all fit. `first` holds ABSENT for every side and
    phrase, before and after.
    """
    identical = len(candidate) == len(reference)
    for position in range(len(candidate)):
        identical = (
            identical and tables.hashes[candidate[position]] == tables.hashes[reference[position]]
        )
    found = (
        _index(tables.trie, candidate, first[CANDIDATE], occurrences[CANDIDATE]),
        _index(tables.trie, reference, first[REFERENCE], occurrences[REFERENCE]),
    )
    last_module = EXACT if identical else PARAPHRASE
    size = 0
    for side in (REFERENCE, CANDIDATE):
        other = 1 - side
        # Only paraphrases are one-way; the rest are all found from the reference.
        first_module = EXACT if side == REFERENCE else PARAPHRASE
        for source in range(found[side]):
            phrase, earliest = occurrences[side, source, _PHRASE], size
            for edge in range(tables.starts[phrase], tables.starts[phrase + 1]):
                target = first[other, tables.targets[edge]]
                while target != ABSENT and first_module <= tables.modules[edge] <= last_module:
                    if size < len(matches):
                        row, module = size, tables.modules[edge]
                        position = occurrences[other, target, _POSITION]
                        # Word matches of one module go by position, whichever word they reach.
                        while (
                            row > earliest
                            and module == matches[row - 1, MODULE] != PARAPHRASE
                            and matches[row - 1, START + other] > position
                        ):
                            row -= 1
                        matches[size, START + side] = occurrences[side, source, _POSITION]
                        matches[size, LENGTH + side] = occurrences[side, source, _WORDS]
                        matches[size, LENGTH + other] = occurrences[other, target, _WORDS]
                        matches[size, MODULE] = module
                        for later in range(size, row, -1):
                            matches[later, START + other] = matches[later - 1, START + other]
                        matches[row, START + other] = position
                    size += 1
                    target = occurrences[other, target, _NEXT]
    for side in (REFERENCE, CANDIDATE):
        for source in range(found[side]):
            first[side, occurrences[side, source, _PHRASE]] = ABSENT
    return size


@kernel
def _index(trie: Ints, words: Ints, first: Shorts, occurrences: Ints) -> int:
    """List the known phrases in `words` by position, then length. Return their number."""
    size = 0
    for position in range(len(words)):
        phrase = words[position]
        for length in range(1, LONGEST_PHRASE + 1):
            occurrences[size, _PHRASE] = phrase
            occurrences[size, _POSITION] = position
            occurrences[size, _WORDS] = length
            size += 1
            if position + length == len(words):
                break
            phrase = find(trie, phrase, words[position + length])
            if phrase == ABSENT:
                break
    for row in range(size - 1, -1, -1):
        occurrences[row, _NEXT] = first[occurrences[row, _PHRASE]]
        first[occurrences[row, _PHRASE]] = row
    return size
