import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from rewardtune.trainer.clinical.metrics import (
    ClinicalReward,
    always_normal,
    clinical_metrics,
    found_in,
)
from rewardtune.trainer.evaluation.bootstrap import Resampled
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.rewards.hybrid import HybridReward

NORMAL, HEART, BOTH = "no effusion .", "mild cardiomegaly .", "cardiomegaly . possible effusion ."
REFERENCES = [NORMAL] * 6 + [HEART] * 3 + [BOTH]
STUDIES = np.arange(len(REFERENCES))


def test_the_averages_are_those_of_scikit_learn():
    truth, written = np.random.default_rng(0).random((2, 60, 14)) < np.linspace(0.5, 0, 14)
    expected = [
        value
        for columns, average in ((np.s_[:], "micro"), (np.s_[:], "macro"), (np.s_[1:], "micro"))
        for value in precision_recall_fscore_support(
            truth[:, columns], written[:, columns], average=average, zero_division=0
        )[:3]
    ]
    assert list(clinical_metrics(truth, written).values()) == pytest.approx(expected)


def test_always_normal_is_what_a_normal_report_scores_for_every_study():
    truth = found_in(REFERENCES)
    normal = always_normal(truth)
    assert normal == clinical_metrics(truth, found_in([NORMAL] * 10))
    assert normal["clinical_f1"] == pytest.approx(2 * 6 / (10 + 11))
    assert normal["clinical_macro_f1"] == pytest.approx(2 * 6 / (10 + 6) / 14)
    assert normal["findings_f1"] == 0


@pytest.mark.parametrize("blind", [NORMAL, HEART, BOTH, "", "edema . fracture . cardiomegaly ."])
def test_a_report_that_ignores_the_image_earns_nothing(blind):
    assert ClinicalReward(REFERENCES)([blind] * 10, STUDIES).mean() == pytest.approx(0)


def test_the_reward_is_f1_less_the_reports_mean_f1():
    rewards = ClinicalReward(REFERENCES)([NORMAL, HEART, HEART, NORMAL], np.array([0, 6, 9, 9]))
    chance = (3 + 2 / 3) / 10
    assert rewards == pytest.approx([1 - 0.6, 1 - chance, 2 / 3 - chance, -0.6])


def test_naming_a_finding_pays_once_it_is_likelier_than_usual():
    """Plain F1 would still pay more for "normal" here, which is right for five in nine."""
    studies = np.array([0] * 5 + [6] * 4)
    reward = ClinicalReward(REFERENCES)
    assert reward([HEART] * 9, studies).mean() > 0 > reward([NORMAL] * 9, studies).mean()


def test_a_hybrid_reward_has_the_eighth_metric_only_with_a_weight():
    reports = REFERENCES[::-1]
    seven = HybridReward({"bleu1": 1, "clinical_f1": 0}, REFERENCES)
    assert seven.metrics(reports, STUDIES).shape == (10, len(METRICS))
    eight = HybridReward({"bleu1": 1, "clinical_f1": 2}, REFERENCES)(reports, STUDIES)
    clinical = ClinicalReward(REFERENCES)(reports, STUDIES)
    assert eight == pytest.approx(seven(reports, STUDIES) + 2 * clinical)


def test_intervals_resample_the_studies_labels():
    references, candidates = [HEART] * 400, [HEART, NORMAL] * 200
    value, low, high = Resampled.of(references, candidates).intervals()["findings_recall"]
    assert (value, value - low, high - value) == pytest.approx((0.5, 0.049, 0.049), rel=0.1)
