"""METEOR's beam search for the matches to keep. Its quirks are kept: they change scores."""

from typing import NamedTuple, Self

import numpy as np

from rewardtune.trainer.metrics.compiled import kernel
from rewardtune.trainer.metrics.meteor.matching import (
    CANDIDATE,
    LENGTH,
    MODULE,
    REFERENCE,
    START,
    Shorts,
)
from rewardtune.trainer.metrics.meteor.tables import EXACT
from rewardtune.trainer.metrics.ragged import Ints
from rewardtune.trainer.metrics.trie import ABSENT

BEAM = 40
# A path's cost orders it by most gain, then fewest chunks, then least distance.
_GAIN, _CHUNK = -(1 << 49), 1 << 37
# A move is parent * _PARENT + match. Ordering equal costs by move gives METEOR's stable sort,
# whatever the order in which children are made.
_PARENT = 1 << 32
_NO_MATCH = _PARENT - 1
# A path is a row: its cost, the candidate position that would continue its open chunk, the
# reference position where its last match ends, and a bit for each candidate word in use.
_COST, _CHUNK_END, _REFERENCE_END, _USED = range(4)
_BITS = 64


class Workspace(NamedTuple):
    coverage: Ints  # (side, position): how many matches hold the word
    first_match: Ints  # by reference position
    paths: Ints  # (step % 2, rank, column)
    costs: Ints  # of the best children so far, ascending
    moves: Ints  # (step, rank)
    chosen: Ints  # the answer, as rows of the matches

    @classmethod
    def for_words(cls, words: int) -> Self:
        paths = (2, BEAM, _USED + words // _BITS + 2)
        shapes = ((2, words), words, paths, BEAM + 1, (words, BEAM + 1), words)
        return cls(*(np.empty(shape, np.int64) for shape in shapes))


@kernel
def align(
    matches: Shorts, following: Ints, candidate_words: int, reference_words: int, space: Workspace
) -> tuple[int, int]:
    """Put the best path's matches in `space.chosen`; return their number and their chunks."""
    coverage, first_match, paths, costs, moves, chosen = space
    coverage[CANDIDATE, :candidate_words] = 0
    coverage[REFERENCE, :reference_words] = 0
    first_match[:reference_words] = ABSENT
    for match in range(len(matches) - 1, -1, -1):
        following[match] = first_match[matches[match, START + REFERENCE]]
        first_match[matches[match, START + REFERENCE]] = match
        for side in (CANDIDATE, REFERENCE):
            for offset in range(matches[match, LENGTH + side]):
                coverage[side, matches[match, START + side] + offset] += 1

    columns = _USED + candidate_words // _BITS + 2
    paths[0, 0, :columns] = 0
    paths[0, 0, _CHUNK_END] = ABSENT
    width = 1
    for step in range(reference_words):
        old, new = paths[step % 2], paths[1 - step % 2]
        children, match = 0, first_match[step]
        forced = match != ABSENT and _has_no_rival(matches, match, coverage)
        while match != ABSENT:
            start, length = matches[match, START + CANDIDATE], matches[match, LENGTH + CANDIDATE]
            column, low, high = _bits(start, length)
            gain = length // 2 + matches[match, LENGTH + REFERENCE] // 2
            gain += 2 * (matches[match, MODULE] == EXACT)
            for rank in range(width):
                used = old[rank, column] & low | old[rank, column + 1] & high
                if not used and step >= old[rank, _REFERENCE_END]:
                    broken = (old[rank, _CHUNK_END] != ABSENT) & (old[rank, _CHUNK_END] != start)
                    cost = old[rank, _COST] + gain * _GAIN + broken * _CHUNK
                    children = _offer(costs, moves, step, children, cost, rank * _PARENT + match)
                    # METEOR charges the distance to the later siblings, not to this child.
                    old[rank, _COST] += abs(step - start)
            match = following[match]
        for rank in range(0 if forced else width):
            closes = (old[rank, _CHUNK_END] != ABSENT) & (step >= old[rank, _REFERENCE_END])
            cost = old[rank, _COST] + closes * _CHUNK
            children = _offer(costs, moves, step, children, cost, rank * _PARENT + _NO_MATCH)

        width = children
        for rank in range(width):
            parent, match = moves[step, rank] // _PARENT, moves[step, rank] & _NO_MATCH
            new[rank, _COST] = costs[rank]
            for column in range(_CHUNK_END, columns):
                new[rank, column] = old[parent, column]
            if match != _NO_MATCH:
                start = matches[match, START + CANDIDATE]
                length = matches[match, LENGTH + CANDIDATE]
                column, low, high = _bits(start, length)
                new[rank, column] |= low
                new[rank, column + 1] |= high
                new[rank, _CHUNK_END] = start + length
                new[rank, _REFERENCE_END] = step + matches[match, LENGTH + REFERENCE]
            elif step >= new[rank, _REFERENCE_END]:
                new[rank, _CHUNK_END] = ABSENT

    best, last = 0, paths[reference_words % 2]
    for rank in range(width):
        costs[rank] = last[rank, _COST] + (last[rank, _CHUNK_END] != ABSENT) * _CHUNK
        if costs[rank] < costs[best]:
            best = rank
    chunks = costs[best] % -_GAIN // _CHUNK
    size = 0
    for step in range(reference_words - 1, -1, -1):
        best, chosen[size] = moves[step, best] // _PARENT, moves[step, best] & _NO_MATCH
        size += chosen[size] != _NO_MATCH
    return size, chunks


@kernel
def _has_no_rival(matches: Shorts, match: int, coverage: Ints) -> bool:
    alone = True
    for side in (CANDIDATE, REFERENCE):
        for offset in range(matches[match, LENGTH + side]):
            alone &= coverage[side, matches[match, START + side] + offset] == 1
    return alone


@kernel
def _bits(start: int, length: int) -> tuple[int, int, int]:
    """The column of a path that holds a phrase's first bit, its bits there and in the next."""
    ones, shift = (1 << length) - 1, start % _BITS
    return _USED + start // _BITS, ones << shift, ones >> 1 >> (_BITS - 1 - shift)


@kernel
def _offer(costs: Ints, moves: Ints, step: int, children: int, cost: int, move: int) -> int:
    """Insert a child in order, and return how many the beam then holds."""
    rank = children
    while rank > 0 and costs[rank - 1] + (moves[step, rank - 1] > move) > cost:
        costs[rank], moves[step, rank] = costs[rank - 1], moves[step, rank - 1]
        rank -= 1
    costs[rank], moves[step, rank] = cost, move
    return min(children + 1, BEAM)
