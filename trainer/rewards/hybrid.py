"""The hybrid reward on text, for a trainer of your own. It needs neither torch nor the service."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rewardtune.trainer.limits import MAX_TOKENS
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.metrics.scorer import Scorer
from rewardtune.trainer.metrics.text import score_texts
from rewardtune.trainer.rewards.registry import extras_weighed, measured_weights

# But for METEOR's stems and synonyms, all words that no reference has score alike.
_STAND_INS = [f"zq{number}zq" for number in range(MAX_TOKENS)]
_METEOR = METRICS.index("meteor")


class HybridReward:
    """The weighted sum of the seven metrics, each as pycocoevalcap gives it for one report.

    The trainer's other rewards may be weighed too.

    Give it the references of the whole training split, once: CIDEr's document frequencies are
    frozen from them. All reports are tokenised, with spaces between their words. A word that is in
    neither the references nor `vocabulary` is scored as exactly, but far more slowly.
    """

    def __init__(
        self,
        weights: Mapping[str, float],
        references: Sequence[str],
        vocabulary: Iterable[str] = ("<unk>",),
    ) -> None:
        self._weights: NDArray[np.float64] = np.array(list(measured_weights(weights).values()))
        self._references = [" ".join(reference.split()) for reference in references]
        words = sorted({word for text in (*references, *vocabulary) for word in text.split()})
        self._ids = {word: token for token, word in enumerate(words)}
        self._scorer = Scorer([*words, *_STAND_INS], self._references)
        self._extras = [reward.against(self._references) for reward in extras_weighed(weights)]

    def __call__(self, reports: Sequence[str], studies: ArrayLike) -> NDArray[np.float64]:
        """The reward [N] of each `reports[i]`, against `references[studies[i]]`."""
        return self.metrics(reports, studies) @ self._weights

    def metrics(self, reports: Sequence[str], studies: ArrayLike) -> NDArray[np.float64]:
        """The unweighted metrics [N, 7], in the order of METRICS, then the weighed extras."""
        numbers, words = np.asarray(studies), [report.split() for report in reports]
        lengths = np.array([len(report) for report in words], dtype=np.int64)
        tokens = np.zeros((len(words), lengths.max(initial=1)), dtype=np.int64)
        for row, report in zip(tokens, words, strict=True):
            row[: len(report)] = self._tokens(report)
        metrics = self._scorer.per_report(tokens, lengths, numbers)
        if len(rows := np.flatnonzero((tokens >= len(self._ids)).any(axis=1))):
            references = [self._references[number] for number in numbers[rows]]
            scores = score_texts(references, [" ".join(words[row]) for row in rows])
            metrics[rows, _METEOR] = [item["meteor"] for item in scores.items]
        return np.column_stack([metrics, *(score(reports, numbers) for score in self._extras)])

    def _tokens(self, report: Sequence[str]) -> list[int]:
        ids, others = self._ids, dict[str, int]()
        return [
            ids[word] if word in ids else others.setdefault(word, len(ids) + len(others))
            for word in report
        ]
