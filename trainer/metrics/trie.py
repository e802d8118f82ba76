"""A trie over token ids for compiled code, as one hash table of (parent node, token) -> node."""

import numpy as np

from rewardtune.trainer.metrics.compiled import kernel
from rewardtune.trainer.metrics.ragged import Ints

ABSENT = -1
ROOT = -2


def empty_trie(nodes: int) -> Ints:
    """A table that is at most half full with this many nodes. Rows are (key, node)."""
    return np.full((2 << int(nodes).bit_length(), 2), ABSENT, np.int64)


@kernel
def _locate(trie: Ints, parent: int, token: int) -> tuple[int, int]:
    key = (parent << 32) + token
    last = len(trie) - 1
    row = (key * 0x2545F4914F6CDD1D >> 36) & last
    while trie[row, 1] != ABSENT and trie[row, 0] != key:
        row = (row + 1) & last
    return row, key


@kernel
def find(trie: Ints, parent: int, token: int) -> int:
    """The child of `parent` under `token`, or ABSENT."""
    node: int = trie[_locate(trie, parent, token)[0], 1]
    return node


@kernel
def add(trie: Ints, parent: int, token: int, fresh: int) -> int:
    """The child of `parent` under `token`, which becomes `fresh` if there was none."""
    row, key = _locate(trie, parent, token)
    if trie[row, 1] == ABSENT:
        trie[row, 0] = key
        trie[row, 1] = fresh
    node: int = trie[row, 1]
    return node
