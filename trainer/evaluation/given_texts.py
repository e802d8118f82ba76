"""Scores a user's texts once both sides are in one form, since the metrics compare tokens."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from rewardtune.trainer.data import text
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.results import PairedTest

if TYPE_CHECKING:
    from rewardtune.trainer.metrics.text import TextScores

Punctuation = Literal["keep", "strip"]
Sides = dict[str, list[str]]
"""The references and one set of written reports, by what they are called."""

_ATTACHED = re.compile(r"[^\W\d][.,;:](?!\S)")
_SIGNS_OF_RAW_TEXT: dict[str, Callable[[str], object]] = {
    "capital letters": lambda report: report != report.lower(),
    "punctuation attached to a word": _ATTACHED.search,
}
_AS_IS = "--as-is (tokenise: false) scores the texts as they are"


def score_given_texts(
    references: list[list[str]],
    candidates: list[str],
    tokenise: bool | None = None,
    punctuation: Punctuation | None = None,
) -> "TextScores":
    """Unless told whether to tokenise, it refuses pairs of which only one side is tokenised."""
    references, [candidates], warnings = _in_one_form(
        references, {"candidates": candidates}, tokenise, punctuation
    )
    # Only now, so that a refusal does not wait for numba.
    from rewardtune.trainer.metrics.text import score_texts

    scores = score_texts(references, candidates)
    return replace(scores, warnings=warnings + scores.warnings)


def compare_given_texts(
    references: list[list[str]],
    candidates: list[str],
    against: list[str],
    tokenise: bool | None = None,
    punctuation: Punctuation | None = None,
) -> PairedTest:
    sides = {"candidates": candidates, "rival reports": against}
    references, written, notes = _in_one_form(references, sides, tokenise, punctuation)
    from rewardtune.trainer.evaluation.paired import METHOD, paired_test
    from rewardtune.trainer.evaluation.tallies import Tallies
    from rewardtune.trainer.metrics.text import warnings_on

    ours, theirs = (Tallies.of_text(references, side) for side in written)
    notes += dict.fromkeys(each for side in written for each in warnings_on(references, side))
    return PairedTest(len(references), paired_test(ours, theirs), [*notes, METHOD])


def _in_one_form(
    references: list[list[str]],
    written: dict[str, list[str]],
    tokenise: bool | None,
    punctuation: Punctuation | None,
) -> tuple[list[list[str]], list[list[str]], list[str]]:
    """The references, each set of written reports, and warnings."""
    if tokenise is False and punctuation:
        raise InputError("punctuation: only for texts that are to be tokenised")
    warnings = []
    if tokenise is None and not punctuation:
        true = [each for study in references for each in study]
        if any(_share(side, _lacks_spaces) >= 0.5 for side in (true, *written.values())):
            tokenise = True
            warnings.append(
                "The texts have no spaces, so each would be one token. They were tokenised, "
                f"by character; {_AS_IS}."
            )
        else:
            for name, reports in written.items():
                sides = {"references": true, name: reports}
                _refuse_if_one_side_is_raw(sides)
                warnings += _of_full_stops(sides)

    def formed(reports: list[str]) -> list[str]:
        if not (tokenise or punctuation):
            return reports
        return [" ".join(text.tokenise(report, punctuation or "keep")) for report in reports]

    return list(map(formed, references)), list(map(formed, written.values())), warnings


def _refuse_if_one_side_is_raw(sides: Sides) -> None:
    for name, has_sign in _SIGNS_OF_RAW_TEXT.items():
        if found := _lopsided(sides, has_sign):
            raise InputError(
                f"The {found[1]} are tokenised and the {found[0]} are not: they have {name}, so "
                "equal words would not match. --tokenise (tokenise: true) tokenises both sides; "
                f"{_AS_IS}."
            )


def _of_full_stops(sides: Sides) -> list[str]:
    """A model may simply write none, so this stops nothing."""
    if not (found := _lopsided(sides, lambda report: "." in report)):
        return []
    return [
        f"The {found[0]} have full stops and the {found[1]} have none. "
        "--punctuation strip removes them from both."
    ]


def _lopsided(sides: Sides, has_sign: Callable[[str], object]) -> tuple[str, str] | None:
    """The side on which most texts have the sign, then that on which hardly any has."""
    if not all(any(map(str.strip, side)) for side in sides.values()):
        return None
    shares = {name: _share(side, has_sign) for name, side in sides.items()}
    fewer, more = sorted(shares, key=shares.__getitem__)
    return (more, fewer) if shares[more] >= 0.5 and shares[fewer] <= shares[more] / 5 else None


def _share(reports: Sequence[str], has_sign: Callable[[str], object]) -> float:
    signs = [bool(has_sign(report)) for report in reports if report.strip()]
    return sum(signs) / max(len(signs), 1)


def _lacks_spaces(report: str) -> bool:
    """Words of Chinese that a segmenter has set apart have two or three characters."""
    return not report.isascii() and len(text.tokenise(report, "strip")) > 4 * len(report.split())
