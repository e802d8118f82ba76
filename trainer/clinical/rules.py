"""Reads `rules.toml`, and finds its phrases in a text."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from rewardtune.trainer.storage.files import fingerprint

# Raise it whenever the code of this package gives other labels or rewards for the same rules.
_CODE_VERSION = 1
_RULES = Path(__file__).with_name("rules.toml")
# The point of "1.5 cm" ends no sentence, and an empty line does.
_WORD = re.compile(r"[^\W\d_]+|\.(?!\d)|[;/]")
_EMPTY_LINE = re.compile(r"\n\s*\n")


class Term(NamedTuple):
    """What a phrase means."""

    kind: str
    """`finding`, `organ`, `state`, `attribute`, or the name of a cue."""
    name: str = ""
    observation: str | None = None


@dataclass(slots=True)
class _Node:
    term: Term | None = None
    following: dict[str, "_Node"] = field(default_factory=dict)


@cache
def rules_id() -> str:
    """Part of the memo key of whatever depends on labels."""
    return fingerprint([_rules(), _CODE_VERSION])


@cache
def deniable_attributes() -> frozenset[str]:
    return frozenset(_rules()["deniable_attributes"])


@cache
def phrases_by_term() -> dict[Term, list[str]]:
    rules = _rules()
    found = {Term(cue): phrases for cue, phrases in rules["cues"].items()}
    for observation, findings in (*rules["findings"].items(), (None, rules["other_findings"])):
        found |= {Term("finding", name, observation): each for name, each in findings.items()}
    for name, organ in rules["organs"].items():
        found[Term("organ", name, organ["observation"])] = organ["phrases"]
    for kind in ("state", "attribute"):
        found |= {Term(kind, name): phrases for name, phrases in rules[f"{kind}s"].items()}
    return found


def spellings(phrase: str) -> Iterator[list[str]]:
    """Every row of words that a phrase of the rules stands for."""
    slots = [slot.replace("?", "|").split("|") for slot in phrase.split()]
    return ([word for word in words if word] for words in product(*slots))


def find_terms(text: str) -> list[Term]:
    """In the text's order. Words that belong to no phrase are left out."""
    text = _EMPTY_LINE.sub(".", unicodedata.normalize("NFKC", text).lower())
    words, first_words = _WORD.findall(text), _trie().following
    terms, taken = [], 0
    for start, word in enumerate(words):
        if start < taken or (node := first_words.get(word)) is None:
            continue
        longest, end = None, start
        while node is not None:
            end += 1
            if node.term:
                longest, taken = node.term, end
            node = node.following.get(words[end]) if end < len(words) else None
        if longest:
            terms.append(longest)
    return terms


@cache
def _rules() -> dict[str, Any]:
    return tomllib.loads(_RULES.read_text(encoding="utf-8"))


@cache
def _trie() -> _Node:
    root = _Node()
    for term, phrases in phrases_by_term().items():
        for words in (words for phrase in phrases for words in spellings(phrase)):
            node = root
            for word in words:
                node = node.following.setdefault(word, _Node())
            if node.term not in (None, term):
                raise ValueError(f"{_RULES.name}: {' '.join(words)!r} is {node.term} and {term}")
            node.term = term
    return root
