"""From a report to its words, and from words to token ids."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Literal

# The end token also starts a report and pads a batch.
END, UNKNOWN = 0, 1
_SPECIAL_WORDS = ("<end>", "<unk>")

_ENTITY = re.compile(r"&#?\w{1,8};")
_MARKUP = re.compile(r"</?[a-z]+ ?/?>")
_LIST_NUMBER = re.compile(r"(?:^|(?<=\.\s))\s*\d\.\s")
_SENTENCE_END = re.compile(r"\.+(?:\s+|$)")
_PUNCTUATION = re.compile(r"[^\w\s-]|_")


def tokenise(report: str, punctuation: Literal["keep", "strip"]) -> list[str]:
    """Lower-case words. As in R2Gen, only hyphens and, if kept, sentences' full stops remain."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), report)
    text = unicodedata.normalize("NFKC", text).lower()
    text = _LIST_NUMBER.sub("", _MARKUP.sub(" ", text))
    words = []
    for sentence in _SENTENCE_END.split(text):
        if found := _PUNCTUATION.sub("", sentence).split():
            words += [*found, "."] if punctuation == "keep" else found
    return words


def build_vocabulary(reports: Iterable[str], min_count: int) -> list[str]:
    """The special words, then those of the tokenised reports that occur often enough."""
    counts = Counter(word for report in reports for word in report.split())
    return [*_SPECIAL_WORDS, *sorted(word for word in counts if counts[word] >= min_count)]
