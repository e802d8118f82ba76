"""From a report to its words, and from words to token ids."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Literal

# The end token also starts a report and pads a batch.
END, UNKNOWN = 0, 1
FULL_STOP = "."
_SPECIAL_WORDS = ("<end>", "<unk>")

_ENTITY = re.compile(r"&#?\w{1,8};")
# HTML's tags, and a carriage return as Excel escapes it.
_MARKUP = re.compile(r"</?[a-z]+ ?/?>|_x000d_")
_LETTER = r"[^\W\d_]"
# `1. `, `1.`, `1)` or `(1)`, where a sentence, a line or a header's text begins.
_LIST_NUMBER = re.compile(
    rf"(?:(?P<after_stop>^|(?<=[.。]\s))|(?<=[:。\r\n])|(?<={_LETTER}\.)(?!\s))\s{{0,40}}"
    rf"\(?(?P<number>\d\d?)(?:(?P<plain>\.\s)|[.、](?={_LETTER})|\.?\))"
)
# Also where the space was forgotten, but not within `p.m.`
_SENTENCE_END = re.compile(
    rf"\.+(?:\s+|$)|[。।]|(?<!\b{_LETTER})\.+(?={_LETTER})|\.(?={_LETTER}{{2}})"
)
_BETWEEN_WORDS = re.compile(rf"[—―]|[,;:!?](?={_LETTER})|(?<={_LETTER}{{2}})[,;:(](?!s\))")
_HYPHEN = re.compile("[\u2010-\u2013]")
_PUNCTUATION = re.compile(r"[^\w\s-]|_")
# Thai and Lao, Myanmar, Khmer, kana, and Chinese characters.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff"
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
_WORD = re.compile(rf"[{_UNSPACED}](?:(?!\w)[{_UNSPACED}])*|[^\s{_UNSPACED}]+")


def tokenise(report: str, punctuation: Literal["keep", "strip"]) -> list[str]:
    """Lower-case words. As in R2Gen, only hyphens and, if kept, sentences' full stops remain.

    In a script that is written without spaces, each character is a word.
    """
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), report)
    text = unicodedata.normalize("NFKC", text).lower()
    text = _without_list_numbers(_MARKUP.sub(" ", text))
    words: list[str] = []
    for sentence in _SENTENCE_END.split(text):
        spaced = _BETWEEN_WORDS.sub(" ", _HYPHEN.sub("-", sentence))
        if found := _WORD.findall(_PUNCTUATION.sub(_if_part_of_a_letter, spaced)):
            words += [*found, "."] if punctuation == "keep" else found
    return words


def _without_list_numbers(text: str) -> str:
    """A number that is only wrapped onto a new line stays, since it does not count on from 1."""
    last = 0

    def replaced(found: re.Match[str]) -> str:
        nonlocal last
        number = int(found["number"])
        is_evident = found["after_stop"] is not None and found["plain"] and number < 10
        if not is_evident and number not in (1, last + 1):
            return found[0]
        last = number
        return ". "

    return _LIST_NUMBER.sub(replaced, text)


def _if_part_of_a_letter(found: re.Match[str]) -> str:
    """Such as the vowel signs of Hindi and Thai, which are no word characters to `re`."""
    return found[0] if unicodedata.category(found[0]).startswith("M") else ""


def build_vocabulary(reports: Iterable[str], min_count: int) -> list[str]:
    """The special words, then those of the tokenised reports that occur often enough."""
    counts = Counter(word for report in reports for word in report.split())
    return [*_SPECIAL_WORDS, *sorted(word for word in counts if counts[word] >= min_count)]
