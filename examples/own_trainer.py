"""A trainer of your own, at its smallest: self-critical training of a toy report generator.

The toy sees a noisy view of three findings, and picks one sentence about each. Its data are made
up, and it needs no torch. From the repository's root:

    export PYTHONPATH=$PWD/examples
    export REWARDTUNE_RUNNERS='{"toy": "own_trainer:train"}'
    rewardtune search --runner toy --metrics bleu4,cider --max-weight 3
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

# For each finding: two ways to say that it is absent, then two to say that it is present.
SENTENCES = [
    ["normal heart .", "the heart size is normal .", "cardiomegaly .", "the heart is enlarged ."],
    ["clear lungs .", "both lungs are clear .", "basal opacity .", "there is a basal opacity ."],
    ["no effusion .", "there is no effusion .", "small effusion .", "there is a small effusion ."],
]
FINDINGS, CHOICES = len(SENTENCES), len(SENTENCES[0])
STEPS, BATCH, SAMPLES, LEARNING_RATE = 40, 16, 4, 0.3


def train(weights: Mapping[str, float], seed: int) -> dict[str, float]:
    # Imported here, so that rewardtune can read `version` without waiting for them.
    from rewardtune import HybridReward, score_texts

    images, references = make_studies(300, seed=1)
    reward = HybridReward(weights, references)
    random = np.random.default_rng(seed)
    policy = np.zeros((images.shape[1], FINDINGS * CHOICES))
    for _ in range(STEPS):
        studies = random.integers(len(images), size=BATCH).repeat(SAMPLES)
        logits = (images[studies] @ policy).reshape(-1, FINDINGS, CHOICES)
        sampled = (logits + random.gumbel(size=logits.shape)).argmax(-1)
        greedy = logits.argmax(-1)
        advantage = reward(as_reports(sampled), studies) - reward(as_reports(greedy), studies)
        probabilities = np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))
        gradient = advantage[:, None, None] * (np.eye(CHOICES)[sampled] - probabilities)
        step = images[studies].T @ gradient.reshape(len(studies), -1) / len(studies)
        policy += LEARNING_RATE * step

    images, references = make_studies(200, seed=2)
    reports = as_reports((images @ policy).reshape(-1, FINDINGS, CHOICES).argmax(-1))
    metrics = score_texts(references, reports).corpus
    return {**metrics, "collapsed": len(set(reports)) == 1}


# Raise it whenever the same weights and seed would give another result.
train.version = "1"


def make_studies(count: int, seed: int) -> tuple[NDArray[np.float64], list[str]]:
    random = np.random.default_rng(seed)
    present = random.random((count, FINDINGS)) < 0.3
    images = np.column_stack([np.ones(count), 2 * present - 1 + random.normal(size=present.shape)])
    return images, as_reports(2 * present + random.integers(2, size=present.shape))


def as_reports(choices: NDArray[np.int64]) -> list[str]:
    return [" ".join(map(list.__getitem__, SENTENCES, row)) for row in choices.tolist()]
