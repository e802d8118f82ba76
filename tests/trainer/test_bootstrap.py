import numpy as np
import pytest

from rewardtune.trainer.evaluation.bootstrap import Resampled
from rewardtune.trainer.metrics.scorer import Scorer
from rewardtune.trainer.metrics.text import score_texts

WORDS = ["the", "heart", "lungs", "are", "is", "clear", "large", "no", "effusion", "."]


def texts(tokens):
    return [" ".join(WORDS[token] for token in row) for row in tokens]


def noisy_copies(studies, seed):
    random = np.random.default_rng(seed)
    references = random.integers(len(WORDS), size=(studies, 9))
    kept = random.random(references.shape) < random.random((studies, 1))
    return references, np.where(kept, references, random.integers(len(WORDS), size=kept.shape))


def test_a_resample_is_the_corpus_score_of_the_drawn_studies():
    references, candidates = noisy_copies(30, seed=0)
    resampled = Resampled.of(texts(references), texts(candidates))
    scorer, first_draw = (
        Scorer(WORDS, texts(references)),
        np.random.default_rng(0).integers(30, size=30),
    )
    for studies, found in ((np.arange(30), resampled.whole), (first_draw, resampled.resamples[0])):
        metrics = [*scorer.corpus(candidates[studies], np.full(30, 9), studies).values()]
        assert found[:8] == pytest.approx([*metrics, sum(metrics)])


def test_the_interval_of_a_mean_is_the_textbooks_and_pairing_removes_shared_noise():
    references, candidates = map(texts, noisy_copies(400, seed=1))
    ours = Resampled.of(references, candidates)
    per_study = [item["rouge_l"] for item in score_texts(references, candidates).items]
    margin = 1.96 * np.std(per_study) / 20
    value, low, high = ours.intervals()["rouge_l"]
    assert (value - low, high - value) == pytest.approx((margin, margin), rel=0.1)

    slightly_better = Resampled.of(references, references[:12] + candidates[12:])
    gain = (slightly_better - ours).intervals()["rouge_l"]
    assert 0 < gain.low < gain.value < margin
