"""METEOR's own tokenisation, which it applies on top of the caller's."""

import re

from rewardtune.trainer.metrics.meteor.resources import abbreviations

_LETTER = r"A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u017e\u0400-\u0527\u1d00-\u1d7f\ua640-\ua66e\ua67e-\ua697"
_ALNUM = f"0-9{_LETTER}"
_SINGLE_QUOTES = "'`\u2018\u2019"
_JAVA_BLANKS = "".join(map(chr, range(ord(" ") + 1)))

_SYMBOL_OR_DOTS = re.compile(rf"[^{_ALNUM}{_SINGLE_QUOTES} \t\f\v.,-]|\.\.+")
_HAS_LETTER = re.compile(f"[{_LETTER}]")
_WIDE_SPACE = re.compile(r"[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_NEEDS_NEIGHBOURS = re.compile(rf"[\x00-\x20|]|^[,{_SINGLE_QUOTES}].|.\.(?!\w)")
_SPELLINGS = (
    *((quote, "'") for quote in _SINGLE_QUOTES[1:]),
    *((quote, ' " ') for quote in ("\u201c", "\u201d", "''")),
    ("\u2013", "-"),
    ("--", "-"),
    ("\t", " "),
    ("\f", " "),
)


class _Rule:
    """Respell a mark between two characters. A match uses up both: "a-b-c" gives "a b-c"."""

    def __init__(self, before: str, mark: str, after: str, spelling: str) -> None:
        self.mark = mark
        self._pattern = re.compile(f"([{before}]){mark}([{after}])")
        self._spelling = spelling

    def apply(self, text: str) -> str:
        return self._pattern.sub(lambda match: match[1] + self._spelling + match[2], text)


_COMMA_RULES = (
    _Rule("^0-9", ",", "^0-9", " , "),
    _Rule("0-9", ",", "^0-9", " , "),
    _Rule("^0-9", ",", "0-9", " , "),
)
_WORD_RULES = (
    _Rule(f"{_ALNUM}.", "-", _ALNUM, " "),
    _Rule(f"^{_LETTER}", "'", f"^{_LETTER}", " ' "),
    _Rule(f"^{_ALNUM}", "'", _LETTER, " ' "),
    _Rule(_LETTER, "'", f"^{_LETTER}", " ' "),
    _Rule(_LETTER, "'", _LETTER, " '"),
    _Rule("0-9", "'", "s", " '"),
)


def normalise_reference(text: str) -> list[str]:
    """Split one line of text into METEOR's lower-case tokens."""
    text = text.replace("|||", "").strip(_JAVA_BLANKS)
    text = _apply(_COMMA_RULES, _SYMBOL_OR_DOTS.sub(r" \g<0> ", f" {text} "))
    for old, new in _SPELLINGS:
        text = text.replace(old, new)
    text = _apply(_WORD_RULES, text)
    if text.count(". ") != text.count(" . "):
        tokens = _split(text)
        text = " ".join(
            _settle_dot(token, following) if token[-1] == "." else token
            for token, following in zip(tokens, [*tokens[1:], ""], strict=True)
        )
    if not text.isascii():
        text = _WIDE_SPACE.sub(" ", text)
    return _split(text.strip(_JAVA_BLANKS).lower())


def normalise_candidate(text: str) -> list[str]:
    """pycocoevalcap also halves a candidate's runs of spaces, which the rules can notice."""
    return normalise_reference(text.replace("|||", "").replace("  ", " "))


def needs_neighbours(word: str) -> bool:
    """Whether `word` may split differently within a report than alone, as "etc." does."""
    return _NEEDS_NEIGHBOURS.search(word) is not None


def _apply(rules: tuple[_Rule, ...], text: str) -> str:
    for rule in rules:
        if rule.mark in text:
            text = rule.apply(text)
    return text


def _split(text: str) -> list[str]:
    return list(filter(None, text.split(" ")))


def _settle_dot(token: str, following: str) -> str:
    """Keep, drop or detach the dot that ends `token`."""
    word = token[:-1]
    if not word.strip("."):
        return token
    if "." in word and _HAS_LETTER.search(word):
        return word.replace(".", "")
    needs_number = abbreviations().get(word)
    abbreviated = needs_number is False or (needs_number and "0" <= following[:1] <= "9")
    return token if abbreviated or "a" <= following[:1] <= "z" else f"{word} ."
