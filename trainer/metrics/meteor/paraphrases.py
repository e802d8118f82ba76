"""METEOR's 5.3 million paraphrases: indexed once, then cut to a vocabulary in milliseconds."""

import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rewardtune.trainer.metrics.compiled import kernel
from rewardtune.trainer.metrics.meteor.cache import Arrays, load_or_build
from rewardtune.trainer.metrics.meteor.resources import open_resource
from rewardtune.trainer.metrics.ragged import Ints
from rewardtune.trainer.metrics.trie import ABSENT, ROOT, add, empty_trie

LONGEST_PHRASE = 7
_ROOM_FOR_NODES = 2**22 - 1
_BLOCK_BYTES = 2**20
_NEWLINE, _SPACE = b"\n "


class Paraphrases(NamedTuple):
    """Phrases are trie nodes, and a one-word phrase is its word's id. Pairs are in file order."""

    trie: Ints
    phrases: int
    sources: Ints
    targets: Ints


def paraphrases_within(vocabulary: Sequence[str], cache: Path | None) -> Paraphrases:
    """The paraphrases that use no word outside `vocabulary`."""
    index = load_or_build(cache, "paraphrases", _build_index)
    ids = {_hash_word(word): position for position, word in enumerate(vocabulary)}
    words = np.array([ids.get(key, ABSENT) for key in index["hashes"].tolist()])[index["words"]]
    known = np.flatnonzero(words != ABSENT)

    # A kept phrase is a kept parent and one more known word, so they are found level by level.
    renumbered = np.full(len(words), ABSENT)
    is_word = index["parents"][known] == ROOT
    renumbered[known[is_word]] = words[known[is_word]]
    waiting, phrases, levels = known[~is_word], len(vocabulary), []
    for _ in range(LONGEST_PHRASE - 1):
        ready = renumbered[index["parents"][waiting]] != ABSENT
        level, waiting = waiting[ready], waiting[~ready]
        renumbered[level] = np.arange(phrases, phrases + len(level))
        phrases += len(level)
        levels.append(level)
    longer = np.concatenate(levels)
    trie = empty_trie(len(longer))
    _add_all(trie, renumbered[index["parents"][longer]], words[longer], len(vocabulary))

    sources, runs = renumbered[index["sources"]], index["runs"]
    targets = renumbered[index["targets"][np.repeat(sources != ABSENT, runs)]]
    sources = np.repeat(sources[sources != ABSENT], runs[sources != ABSENT])
    return Paraphrases(trie, phrases, sources[targets != ABSENT], targets[targets != ABSENT])


def _build_index() -> Arrays:
    """Parse the table, whose lines come in threes: probability, source, target."""
    trie = empty_trie(_ROOM_FOR_NODES)
    nodes = np.empty((_ROOM_FOR_NODES, 2), np.int64)
    blocks, size, line = [], 0, 0
    with open_resource("data/paraphrase-en.gz") as file, gzip.open(file) as table:
        while block := table.read(_BLOCK_BYTES) + table.readline():
            phrases = np.empty(block.count(b"\n"), np.int32)
            size = _add_lines(np.frombuffer(block, np.uint8), line, trie, nodes, size, phrases)
            blocks.append(phrases)
            line += len(phrases)
    by_line = np.concatenate(blocks)
    hashes, words = np.unique(nodes[:size, 1], return_inverse=True)
    sources = by_line[1::3]
    run_starts = np.flatnonzero(np.diff(sources, prepend=ABSENT))
    return {
        "hashes": hashes,
        "words": words.astype(np.int32),
        "parents": nodes[:size, 0].astype(np.int32),
        "sources": sources[run_starts],
        "runs": np.diff(run_starts, append=len(sources)).astype(np.int32),
        "targets": by_line[2::3].copy(),
    }


def _hash_word(word: str) -> int:
    text = np.frombuffer(f"{word}\n".encode(errors="surrogatepass"), np.uint8)
    return _read_word(text, 0)[0]


@kernel
def _read_word(text: NDArray[np.uint8], position: int) -> tuple[int, int]:
    """The 64-bit hash of the word at `position`, and where it ends."""
    key = 1
    while text[position] != _SPACE and text[position] != _NEWLINE:
        key = (key ^ text[position]) * 0x5851F42D4C957F2D + 1
        position += 1
    return key, position


@kernel
def _add_lines(
    text: NDArray[np.uint8],
    first_line: int,
    trie: Ints,
    nodes: Ints,
    size: int,
    phrases: NDArray[np.int32],
) -> int:
    """Give each line its phrase's node, noting a new node's parent and word. Return the size."""
    position = 0
    for line in range(len(phrases)):
        if (first_line + line) % 3 == 0:
            while text[position] != _NEWLINE:
                position += 1
            position += 1
            continue
        parent = ROOT
        while parent == ROOT or text[position - 1] != _NEWLINE:
            word, end = _read_word(text, position)
            node = add(trie, parent, word, size)
            if node == size:
                nodes[node, 0], nodes[node, 1] = parent, word
                size += 1
                if size == len(nodes):
                    raise ValueError("METEOR's paraphrase table is not that of pycocoevalcap 1.2")
            parent, position = node, end + 1
        phrases[line] = parent
    return size


@kernel
def _add_all(trie: Ints, parents: Ints, words: Ints, first_node: int) -> None:
    for offset in range(len(words)):
        add(trie, parents[offset], words[offset], first_node + offset)
