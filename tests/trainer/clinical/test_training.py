import pytest

from tests.trainer.conftest import DEMO
from trainer.clinical.metrics import always_normal, clinical_metrics, found_in
from trainer.evaluation import evaluate
from trainer.metrics.names import CLINICAL_METRICS, METRICS, REWARDS
from trainer.models.checkpoint import Checkpoint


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
def test_the_clinical_reward_joins_the_seven_and_leaves_their_spreads_alone(train, settings):
    plain = train({"cider": 1}, temperature=2, **settings)
    weighed = train({"cider": 1, "clinical_f1": 1}, temperature=2, **settings)
    assert content(weighed) != content(plain)
    spread = weighed[1].advantage_spread
    assert tuple(spread) == tuple(weighed[1].raw_weights) == REWARDS
    assert {name: spread[name] for name in METRICS} == pytest.approx(plain[1].advantage_spread)


def test_a_trial_that_does_not_weigh_it_labels_nothing(train, monkeypatch):
    expected = content(train({"cider": 1}))
    monkeypatch.delattr("trainer.clinical.metrics.found_in")
    assert content(train({"cider": 1, "clinical_f1": 0})) == expected


def test_the_clinical_reward_alone_rises_in_training(train):
    """Hot samples are often wrong, which leaves the reward room."""
    _, summary = train({"clinical_f1": 1}, steps=30, batch_size=16, temperature=2)
    rewards = [point.value for point in summary.reward_curve]
    assert sum(rewards[-10:]) > sum(rewards[:10]) + 0.5
