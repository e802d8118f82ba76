"""The seven metrics on text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.metrics.engine import measure_texts, one_line
from rewardtune.trainer.metrics.measures import Measures
from rewardtune.trainer.metrics.meteor.tables import build_tables
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.metrics.several_references import measure_studies

_UNEVEN = (
    "doubled, outer or unusual spaces, which change ROUGE-L. "
    "As in pycocoevalcap, it splits on single spaces only"
)


@dataclass(frozen=True)
class TextScores:
    corpus: dict[str, float]
    items: list[dict[str, float]]
    warnings: list[str]


def score_texts(
    references: Sequence[str | Sequence[str]], candidates: Sequence[str], cache: Path | None = None
) -> TextScores:
    """Score each tokenised candidate against its references, as one call of pycocoevalcap does.

    `cache` is the folder for METEOR's paraphrase index, by default the user's cache folder.
    Nothing that comes from the texts is written there.
    """
    measures = measure_given(references, candidates, cache)
    items = [dict(zip(METRICS, row, strict=True)) for row in measures.per_report().tolist()]
    return TextScores(measures.corpus(), items, warnings_on(_studies(references), candidates))


def measure_given(
    references: Sequence[str | Sequence[str]], candidates: Sequence[str], cache: Path | None = None
) -> Measures:
    if len(references) != len(candidates):
        raise InputError(f"there are {len(references)} references but {len(candidates)} candidates")
    studies = _studies(references)
    if [] in studies:
        raise InputError(f"candidate {studies.index([]) + 1} has no reference")
    tables = partial(build_tables, cache=cache)
    if any(len(study) > 1 for study in studies):
        return measure_studies(studies, candidates, tables)
    return measure_texts([text for [text] in studies], candidates, tables)


def _studies(references: Sequence[str | Sequence[str]]) -> list[list[str]]:
    return [[each] if isinstance(each, str) else list(each) for each in references]


def warnings_on(references: list[list[str]], candidates: Sequence[str]) -> list[str]:
    warnings = []
    if len({frozenset(tuple(text.split()) for text in study) for study in references}) == 1:
        cause = "there is one pair" if len(references) == 1 else "all pairs share one reference"
        warnings.append(
            f"CIDEr is 0 by definition, because {cause}: it counts only n-grams that some "
            "reference lacks. Score the whole set in one call."
        )
    empty = [not all(map(str.strip, study)) for study in references]
    uneven = [
        any(map(_unevenly_spaced, (*study, candidate)))
        for study, candidate in zip(references, candidates, strict=True)
    ]
    for found, what in ((empty, "an empty reference"), (uneven, _UNEVEN)):
        if any(found):
            first_pair = found.index(True) + 1
            warnings.append(f"{sum(found)} of {len(found)} pairs, first pair {first_pair}: {what}.")
    return warnings


def _unevenly_spaced(text: str) -> bool:
    return " ".join(text.split()) != one_line(text)
