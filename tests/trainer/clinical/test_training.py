from dataclasses import replace

import numpy as np
import pytest
import torch

from rewardtune.trainer.clinical.metrics import (
    ClinicalReward,
    always_normal,
    clinical_metrics,
    found_in,
)
from rewardtune.trainer.data.dataset import load_dataset
from rewardtune.trainer.evaluation.measuring import evaluate
from rewardtune.trainer.hardware import seeded
from rewardtune.trainer.metrics.names import CLINICAL_METRICS, METRICS
from rewardtune.trainer.models.checkpoint import Checkpoint
from rewardtune.trainer.rewards.registry import EXTRA_REWARDS, REWARDS
from rewardtune.trainer.rewards.samples import ReferenceRewards
from rewardtune.trainer.training.self_critic import SelfCritic
from tests.trainer.conftest import DEMO


def content(trained):
    return Checkpoint.load(trained[0]).content_id()


def test_an_evaluation_labels_what_the_model_wrote(dataset, base):
    evaluation, written = evaluate(dataset.folder, base.folder, "val", DEMO.decoding)
    truth = found_in([each.reference for each in written])
    expected = clinical_metrics(truth, found_in([each.candidate for each in written]))
    assert {name: getattr(evaluation, name) for name in CLINICAL_METRICS} == expected
    assert evaluation.always_normal == always_normal(truth)
    assert evaluation.clinical_f1 > 0.9 > 0.7 > evaluation.always_normal["clinical_f1"]


@pytest.mark.parametrize("settings", [{}, {"image_contrast": 0.5, "baseline": "greedy"}])
def test_each_sample_is_rewarded_against_its_own_study(dataset, base, settings):
    data, studies = load_dataset(dataset.folder), torch.tensor([5, 3, 8, 1, 13, 21])
    split, model = data.splits["train"], Checkpoint.load(base.folder).model(data.device)
    recipe, reward = replace(DEMO.recipe, temperature=2, **settings), ClinicalReward(split.reports)

    def attempt(extras):
        with seeded(0, data.device), torch.no_grad():
            critic = SelfCritic(model, recipe, ReferenceRewards(split.scorer, extras))
            return critic.attempt(studies, split.features(studies))

    seven, eight = attempt(()), attempt(EXTRA_REWARDS)
    assert (eight.advantages[..., :7] == seven.advantages).all()
    for study, tokens, rewards in zip(studies, eight.tokens, eight.rewards, strict=True):
        expected = reward(data.text(tokens.numpy()), np.full(len(tokens), study))
        assert rewards[:, 7] == pytest.approx(expected)
    # A study's samples differ in advantage as they do in reward.
    gaps = np.diff(eight.rewards[..., 7])
    assert gaps.any()
    assert (np.diff(eight.advantages[..., 7]) * gaps >= 0).all()


def test_only_a_trial_that_weighs_it_labels_its_samples(train, monkeypatch):
    settings = {"batch_size": 48, "steps": 1, "temperature": 1.5}
    weighed = train({"cider": 1, "clinical_f1": 1}, **settings)
    assert tuple(weighed[1].advantage_spread) == tuple(weighed[1].raw_weights) == tuple(REWARDS)

    monkeypatch.delattr("rewardtune.trainer.clinical.metrics.found_in")
    plain = train({"cider": 1, "clinical_f1": 0}, **settings)
    assert tuple(plain[1].raw_weights) == METRICS
    assert content(plain) != content(weighed)
