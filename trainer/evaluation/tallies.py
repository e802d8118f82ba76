"""Corpus metrics as functions of counts that add up over studies, so that studies can be redrawn.

Shapes: N studies, C counts, D draws, K metrics.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rewardtune.trainer.clinical.concepts import OBSERVATIONS
from rewardtune.trainer.clinical.metrics import clinical_scores, found_in
from rewardtune.trainer.metrics.measures import corpus_scores
from rewardtune.trainer.metrics.names import METRICS, OBJECTIVES
from rewardtune.trainer.metrics.ragged import Floats
from rewardtune.trainer.metrics.text import measure_given
from rewardtune.trainer.results import WrittenReport


@dataclass(frozen=True)
class Tallies:
    """Each pair is measured once, so CIDEr keeps the whole split's document frequencies."""

    names: tuple[str, ...]
    counts: Floats
    """[N, C]: those of the text metrics, then any of labels, then the user's own rewards."""
    text_columns: int

    @classmethod
    def of_text(cls, references: Sequence[str | Sequence[str]], candidates: Sequence[str]) -> Self:
        """For the seven and the Score."""
        counts = measure_given(references, candidates).counts()
        return cls((*METRICS, "score"), counts, counts.shape[1])

    @classmethod
    def of(
        cls,
        references: Sequence[str],
        candidates: Sequence[str],
        own: Mapping[str, Sequence[float]] | None = None,
    ) -> Self:
        """For OBJECTIVES, and the user's own rewards, of which `own` has each study's value."""
        text, own = cls.of_text(references, candidates), own or {}
        truth, written = found_in(references), found_in(candidates)
        columns = text.counts, truth & written, written, truth, *map(np.array, own.values())
        return cls((*OBJECTIVES, *own), np.column_stack(columns), text.text_columns)

    @classmethod
    def of_written(cls, written: Sequence[WrittenReport]) -> Self:
        rows = [report.own_rewards or {} for report in written]
        own = {name: [row[name] for row in rows] for name in rows[0]}
        references = [report.reference for report in written]
        return cls.of(references, [report.candidate for report in written], own)

    @property
    def whole(self) -> Floats:
        """[K], with each study counted once."""
        metrics: Floats = self.metrics(self.counts.sum(axis=0, keepdims=True))[0]
        return metrics

    def metrics(self, totals: Floats) -> Floats:
        """[D, K], from counts [D, C] that were each summed over N studies."""
        studies, ends = len(self.counts), np.cumsum([self.text_columns, 3 * len(OBSERVATIONS)])
        text, labels, own = np.split(totals, ends, axis=1)
        seven = corpus_scores(text, studies)
        columns = [seven, seven.sum(axis=1)]
        if labels.size:
            columns.append(clinical_scores(np.stack(np.split(labels, 3, axis=1))).T)
        return np.column_stack([*columns, own / studies])
