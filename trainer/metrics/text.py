"""The seven metrics on text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from trainer.errors import InputError
from trainer.metrics.engine import measure_texts
from trainer.metrics.meteor.tables import build_tables
from trainer.metrics.names import METRICS


@dataclass(frozen=True)
class TextScores:
    corpus: dict[str, float]
    items: list[dict[str, float]]
    warnings: list[str]


def score_texts(
    references: Sequence[str], candidates: Sequence[str], cache: Path | None = None
) -> TextScores:
    """Score each tokenised candidate against its reference, as one call of pycocoevalcap does.

    `cache` is the folder for METEOR's paraphrase index, by default the user's cache folder.
    Nothing that comes from the texts is written there.
    """
    if len(references) != len(candidates):
        raise InputError(f"there are {len(references)} references but {len(candidates)} candidates")
    measures = measure_texts(references, candidates, partial(build_tables, cache=cache))
    items = [dict(zip(METRICS, row, strict=True)) for row in measures.per_report().tolist()]
    return TextScores(measures.corpus(), items, _warnings(references))


def _warnings(references: Sequence[str]) -> list[str]:
    warnings = []
    first = references[0].split()
    if all(reference.split() == first for reference in references):
        cause = "there is one pair" if len(references) == 1 else "all pairs share one reference"
        warnings.append(
            f"CIDEr is 0 by definition, because {cause}: it counts only n-grams that some "
            "reference lacks. Score the whole set in one call."
        )
    if empty := [number for number, text in enumerate(references, 1) if not text.strip()]:
        warnings.append(
            f"Empty references: {len(empty)} of {len(references)}, first in pair {empty[0]}."
        )
    return warnings
