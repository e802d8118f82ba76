from dataclasses import replace

import numpy as np
import pytest
import torch

from rewardtune.trainer.data.dataset import load_dataset
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.evaluation.measuring import (
    evaluate,
    measure,
    measure_with_image_gain,
    write_reports,
)
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.models.checkpoint import Checkpoint
from rewardtune.trainer.settings import Decoding
from rewardtune.trainer.training.blend import evaluate_blends, save_blend
from tests.trainer.conftest import DEMO
from tests.trainer.tiny import tiny_model, tiny_spec


@pytest.fixture(scope="module")
def experts(train):
    return [train({metric: 1}, learning_rate=2e-3)[0] for metric in ("bleu1", "cider")]


def test_a_model_that_ignores_the_image_has_no_gain_and_is_collapsed(dataset, base, tmp_path):
    blind = Checkpoint.load(base.folder)
    blind.parameters["embed_regions.weight"].zero_()
    blind.save(tmp_path)
    evaluation, _ = evaluate(dataset.folder, tmp_path, "val", DEMO.decoding)
    assert (evaluation.image_gain, evaluation.distinct_reports) == (0, 1)
    assert evaluation.collapsed


def test_varied_reports_that_ignore_the_image_gain_only_by_chance(dataset):
    data = load_dataset(dataset.folder)
    studies, pool = data.splits["val"], data.tokens(data.splits["train"].reports)
    random = np.random.default_rng(0)
    blind = [measure_with_image_gain(studies, random.choice(pool, len(studies))) for _ in range(60)]
    assert sum(evaluation.image_gain > 0 for evaluation in blind) > 15
    assert min(evaluation.distinct_reports for evaluation in blind) > 40
    assert sum(evaluation.collapsed for evaluation in blind) > 52


def test_two_well_chosen_reports_are_not_collapsed(dataset):
    data = load_dataset(dataset.folder)
    studies = data.splits["val"]
    reports = [
        f"the heart is {'enlarged' if 'enlarged' in r else 'normal'}" for r in studies.reports
    ]
    evaluation = measure_with_image_gain(studies, data.tokens(reports))
    assert (evaluation.distinct_reports, evaluation.image_gain_chance) == (2, 1 / 40)
    assert not evaluation.collapsed


def test_the_image_gain_is_what_shuffling_the_images_costs(dataset, base, monkeypatch):
    evaluation, _ = evaluate(dataset.folder, base.folder, "val", DEMO.decoding)
    data = load_dataset(dataset.folder)
    studies, model = data.splits["val"], Checkpoint.load(base.folder).model(data.device)
    features, scores = studies.features, []
    for shift in range(1, 9):
        monkeypatch.setattr(studies, "features", lambda at, by=shift: features(at.roll(by)))
        tokens = write_reports(model, studies, DEMO.decoding)
        scores.append(measure(studies, tokens).score)
    assert evaluation.image_gain == pytest.approx(evaluation.score - np.mean(scores), rel=0.1)
    assert evaluation.score == pytest.approx(sum(getattr(evaluation, name) for name in METRICS))


def test_the_references_themselves_score_perfectly(dataset):
    data = load_dataset(dataset.folder)
    studies = data.splits["test"]
    evaluation = measure_with_image_gain(studies, data.tokens(studies.reports))
    assert (evaluation.bleu4, evaluation.rouge_l, evaluation.cider) == pytest.approx((1, 1, 10))
    assert evaluation.distinct_reports == evaluation.distinct_references


def test_bad_endings_are_counted(dataset):
    data = load_dataset(dataset.folder)
    studies = data.splits["val"]
    reports = ["the heart is", "fluid fills the .", "", *studies.reports[3:]]
    assert measure(studies, data.tokens(reports)).bad_endings == 3


@pytest.mark.parametrize("decoding", [Decoding(), Decoding(beam=2)])
def test_reports_do_not_depend_on_the_batch(dataset, base, monkeypatch, decoding):
    whole = evaluate(dataset.folder, base.folder, "val", decoding)
    monkeypatch.setattr("rewardtune.trainer.data.dataset._MAX_BATCH", 40)
    assert evaluate(dataset.folder, base.folder, "val", decoding) == whole


def test_a_model_of_another_dataset_is_refused(dataset, tmp_path):
    Checkpoint.of(tiny_spec(), tiny_model()).save(tmp_path)
    with pytest.raises(InputError, match="another dataset"):
        evaluate(dataset.folder, tmp_path, "val", DEMO.decoding)


def test_a_blend_is_the_weighted_mean_and_scores_as_its_saved_model(dataset, experts, tmp_path):
    save_blend(experts, [0.25, 0.75], tmp_path)
    first, second, blend = (Checkpoint.load(folder).parameters for folder in (*experts, tmp_path))
    torch.testing.assert_close(blend, {k: 0.25 * first[k] + 0.75 * second[k] for k in first})

    expected = [
        replace(
            evaluate(dataset.folder, folder, "val", DEMO.decoding)[0],
            image_gain=None,
            image_gain_noise=None,
            image_gain_chance=None,
        )
        for folder in (tmp_path, *experts)
    ]
    mixes = [[0.25, 0.75], [1, 0], [0, 1]]
    assert evaluate_blends(dataset.folder, experts, mixes, DEMO.decoding) == expected
    assert expected[1] != expected[2]


@pytest.mark.parametrize("mix", [[1], [0.5, 0.6], [float("nan"), 1]])
def test_a_bad_mix_is_refused(experts, tmp_path, mix):
    with pytest.raises(InputError, match="2 shares that sum to 1"):
        save_blend(experts, mix, tmp_path)
