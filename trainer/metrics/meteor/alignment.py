"""METEOR's beam search for the matches to keep. Its quirks are kept: they change scores."""

from typing import NamedTuple, Self

import numpy as np

from trainer.metrics.meteor.matching import CANDIDATE, LENGTH, MODULE, REFERENCE, START, Shorts
from trainer.metrics.meteor.tables import EXACT
from trainer.metrics.ragged import Ints
from trainer.metrics.trie import ABSENT, kernel

BEAM = 40
# A path's cost orders it by most gain, then fewest chunks, then least distance.
_GAIN, _CHUNK = -(1 << 49), 1 << 37
# A path is a row: its cost, the candidate position that would continue its open chunk, the
# reference position where its last match ends, and a bit for each candidate word in use.
_COST, _CHUNK_END, _REFERENCE_END, _USED = range(4)
_BITS = 64


class Workspace(NamedTuple):
    coverage: Ints  # (side, position): how many matches hold the word
    first_match: Ints  # by reference position
    paths: Ints  # (step % 2, rank, column)
    costs: Ints  # of the best children so far, ascending
    moves: Ints  # (step, rank): match * BEAM + the parent's rank
    chosen: Ints  # the answer, as rows of the matches

    @classmethod
    def for_words(cls, words: int) -> Self:
        shapes = (
            (2, words),
            words + 1,
            (2, BEAM, _USED + words // _BITS + 1),
            BEAM + 1,
            (words, BEAM + 1),
            words,
        )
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

    columns = _USED + candidate_words // _BITS + 1
    paths[0, 0, :columns] = 0
    paths[0, 0, _CHUNK_END] = ABSENT
    width = 1
    for step in range(reference_words):
        old, new = step & 1, ~step & 1
        forced = first_match[step] != ABSENT
        for side in (CANDIDATE, REFERENCE):
            for offset in range(matches[first_match[step], LENGTH + side] if forced else 0):
                forced &= coverage[side, matches[first_match[step], START + side] + offset] == 1

        children = 0
        for rank in range(width):
            cost, chunk_end = paths[old, rank, _COST], paths[old, rank, _CHUNK_END]
            if step >= paths[old, rank, _REFERENCE_END]:
                match = first_match[step]
                while match != ABSENT:
                    start, length = matches[match, START], matches[match, LENGTH]
                    used = 0
                    for word in range(start, start + length):
                        used |= paths[old, rank, _USED + word // _BITS] >> (word % _BITS) & 1
                    if not used:
                        gain = length // 2 + matches[match, LENGTH + REFERENCE] // 2
                        gain += 2 * (matches[match, MODULE] == EXACT)
                        broken = (chunk_end != ABSENT) & (chunk_end != start)
                        child = cost + gain * _GAIN + broken * _CHUNK
                        children = _offer(costs, moves, step, children, child, match * BEAM + rank)
                        # METEOR charges the distance to the later siblings, not to this child.
                        cost += abs(step - start)
                    match = following[match]
                if forced:
                    continue
                cost += (chunk_end != ABSENT) * _CHUNK
            children = _offer(costs, moves, step, children, cost, ABSENT * BEAM + rank)

        width = children
        for rank in range(width):
            match, parent = divmod(moves[step, rank], BEAM)
            for column in range(columns):
                paths[new, rank, column] = paths[old, parent, column]
            paths[new, rank, _COST] = costs[rank]
            if match != ABSENT:
                start, length = matches[match, START], matches[match, LENGTH]
                paths[new, rank, _CHUNK_END] = start + length
                paths[new, rank, _REFERENCE_END] = step + matches[match, LENGTH + REFERENCE]
                for word in range(start, start + length):
                    paths[new, rank, _USED + word // _BITS] |= 1 << (word % _BITS)
            elif step >= paths[new, rank, _REFERENCE_END]:
                paths[new, rank, _CHUNK_END] = ABSENT

    best, last = 0, reference_words & 1
    for rank in range(width):
        costs[rank] = paths[last, rank, _COST] + (paths[last, rank, _CHUNK_END] != ABSENT) * _CHUNK
        if costs[rank] < costs[best]:
            best = rank
    chunks = costs[best] % -_GAIN // _CHUNK
    size = 0
    for step in range(reference_words - 1, -1, -1):
        chosen[size], best = divmod(moves[step, best], BEAM)
        size += chosen[size] != ABSENT
    return size, chunks


@kernel
def _offer(costs: Ints, moves: Ints, step: int, children: int, cost: int, move: int) -> int:
    rank = children
    while rank > 0 and costs[rank - 1] > cost:
        costs[rank], moves[step, rank] = costs[rank - 1], moves[step, rank - 1]
        rank -= 1
    costs[rank], moves[step, rank] = cost, move
    return min(children + 1, BEAM)
