import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from rewardtune.trainer.data.dataset import load_dataset
from rewardtune.trainer.errors import InputError, TrainingError
from rewardtune.trainer.evaluation.measuring import evaluate
from rewardtune.trainer.models.checkpoint import Checkpoint
from rewardtune.trainer.optimisation.optimiser import Optimiser
from rewardtune.trainer.rewards.samples import ReferenceRewards
from rewardtune.trainer.training.pretrain import pretrain
from rewardtune.trainer.training.scst import train_trial
from rewardtune.trainer.training.self_critic import SelfCritic
from rewardtune.trainer.writing.decoding import greedy
from rewardtune.trainer.writing.rollout import lengths
from tests.trainer.conftest import DEMO, ignore

EQUAL = {"bleu4": 1, "cider": 1, "meteor": 1}


def content(folder):
    return Checkpoint.load(folder).content_id()


def parameters(folder):
    return torch.cat([value.flatten() for value in Checkpoint.load(folder).parameters.values()])


def test_the_base_reads_the_findings_from_the_images(dataset, base):
    evaluation, reports = evaluate(dataset.folder, base.folder, "test", DEMO.decoding)
    assert not evaluation.collapsed
    assert evaluation.score > dataset.summary.constant_report.test.score
    for finding in ("enlarged", "left upper", "right upper", "pacemaker", "spurs"):
        agreed = [(finding in each.reference) == (finding in each.candidate) for each in reports]
        assert np.mean(agreed) > 0.9, finding


def test_the_base_is_the_epoch_with_the_lowest_validation_loss(dataset, tmp_path, monkeypatch):
    losses, epochs = iter([3.0, 1.0, 2.0]), []

    def scripted_loss(model, _studies, _settings):
        epochs.append(model.predict.bias.detach().cpu().clone())
        return next(losses)

    monkeypatch.setattr("rewardtune.trainer.training.pretrain.validation_loss", scripted_loss)
    settings = replace(DEMO.pretraining, epochs=3, batch_size=400, max_length=4)
    summary = pretrain(dataset.folder, settings, tmp_path, ignore)
    saved = Checkpoint.load(tmp_path)
    assert [saved.parameters["predict.bias"].equal(bias) for bias in epochs] == [False, True, False]
    assert saved.content_id() == summary.content_id


def test_mrma_learns_where_sentences_end_and_is_refused_without_full_stops(
    dataset, tmp_path, monkeypatch
):
    settings = replace(DEMO.pretraining, model="mrma", epochs=1, batch_size=400, max_length=4)
    pretrain(dataset.folder, settings, tmp_path, ignore)
    [[stop]] = Checkpoint.load(tmp_path).parameters["is_full_stop"].nonzero().tolist()
    assert load_dataset(dataset.folder).words[stop] == "."
    monkeypatch.setattr("rewardtune.trainer.training.pretrain.FULL_STOP", "no word")
    with pytest.raises(InputError, match="no full stops"):
        pretrain(dataset.folder, settings, tmp_path, ignore)


def test_pretraining_depends_on_its_seed_alone(dataset, tmp_path):
    def run(seed):
        settings = replace(
            DEMO.pretraining, epochs=1, batch_size=200, max_length=6, dropout=0.2, seed=seed
        )
        torch.rand(1)
        return pretrain(dataset.folder, settings, tmp_path, ignore).content_id

    assert run(0) == run(0) != run(1)


def test_scst_raises_the_score(dataset, tmp_path):
    """Of a half-trained base. The demo's own has less to gain than a trial's seed moves it."""
    base, trial = tmp_path / "base", tmp_path / "trial"
    base.mkdir(), trial.mkdir()
    pretrain(dataset.folder, replace(DEMO.pretraining, epochs=2), base, ignore)
    train_trial(dataset.folder, base, DEMO.recipe, EQUAL, 0, trial, ignore)
    before, after = (evaluate(dataset.folder, f, "val", DEMO.decoding)[0] for f in (base, trial))
    assert after.score > before.score + 0.3


def test_a_whole_trial_reports_its_steps_and_still_reads_the_image(dataset, train):
    seen = []
    recipe = DEMO.recipe
    folder, summary = train(EQUAL, 0, seen.append, steps=recipe.steps, batch_size=recipe.batch_size)
    after, _ = evaluate(dataset.folder, folder, "val", DEMO.decoding)

    assert not after.collapsed
    assert [(at.step, at.reward) for at in seen] == [
        (point.step, point.value) for point in summary.reward_curve
    ]


def test_a_trial_gives_the_same_numbers_whatever_ran_before(train):
    first, first_summary = train(EQUAL, dropout=0.2)
    other_seed, _ = train(EQUAL, seed=1, dropout=0.2)
    other_weights, _ = train({"bleu1": 1}, dropout=0.2)
    torch.rand(1)
    callers_state = torch.get_rng_state()
    again, again_summary = train(EQUAL, dropout=0.2)

    assert (content(again), again_summary) == (content(first), first_summary)
    assert len({content(first), content(other_seed), content(other_weights)}) == 3
    assert torch.get_rng_state().equal(callers_state)


def test_a_narrow_model_steps_on_one_thread_and_gives_the_others_back(train, monkeypatch):
    allowed, step, seen = torch.get_num_threads(), Optimiser.step, []

    def watched(*arguments):
        seen.append(torch.get_num_threads())
        return step(*arguments)

    monkeypatch.setattr(Optimiser, "step", watched)
    torch.set_num_threads(2)
    try:
        train(EQUAL)
        assert (seen, torch.get_num_threads()) == ([1, 1], 2)
    finally:
        torch.set_num_threads(allowed)


def test_only_the_ratios_of_the_weights_matter(train):
    assert content(train({"bleu4": 1, "cider": 2})[0]) == content(
        train({"bleu4": 3, "cider": 6, "meteor": 0})[0]
    )


def test_raw_weights_train_the_same_model_on_unscaled_metrics(base, train):
    scaled, summary = train(EQUAL, scale_advantages=True)
    unscaled, _ = train(summary.raw_weights, scale_advantages=False)
    naive, _ = train(EQUAL, scale_advantages=False)

    shares = [summary.raw_weights[name] * summary.advantage_spread[name] for name in EQUAL]
    assert shares == pytest.approx([shares[0]] * 3)
    assert sum(summary.raw_weights.values()) == pytest.approx(1)
    target = parameters(scaled)
    assert (parameters(unscaled) - target).norm() < 0.01 * (parameters(naive) - target).norm()


@pytest.mark.parametrize("baseline", ["other-samples", "greedy", "greedy-with-penalty"])
def test_advantages_are_rewards_less_the_baseline(dataset, base, baseline):
    data = load_dataset(dataset.folder)
    split, model = data.splits["train"], Checkpoint.load(base.folder).model(data.device)
    studies = torch.tensor([7, 3])
    recipe, features = replace(DEMO.recipe, samples=3, baseline=baseline), split.features(studies)
    found = SelfCritic(model, recipe, ReferenceRewards(split.scorer)).attempt(studies, features)

    def reward(tokens, study):
        report = tokens[None].cpu()
        return split.scorer.per_report(report.numpy(), lengths(report).numpy(), study.numpy())[0]

    best = greedy(model, model.encode(features), model.settings.max_length, baseline != "greedy")
    for row, slot in np.ndindex(2, 3):
        study, others = studies[row, None], [found.tokens[row, i] for i in range(3) if i != slot]
        against = others if baseline == "other-samples" else [best[row]]
        expected = reward(found.tokens[row, slot], study)
        expected -= np.mean([reward(tokens, study) for tokens in against], axis=0)
        assert found.advantages[row, slot] == pytest.approx(expected)


def test_averaging_gives_the_mean_of_the_late_steps(train):
    # A schedule that restarts at every step is constant, so a shorter run is a longer one's start.
    two, three = (
        parameters(train(EQUAL, steps=n, cosine_cycles=n, average_last=0)[0]) for n in (2, 3)
    )
    averaged, _ = train(EQUAL, steps=3, cosine_cycles=3, average_last=0.5)
    torch.testing.assert_close(parameters(averaged), (two + three) / 2, atol=1e-6, rtol=0)


def test_of_several_checkpoints_the_best_on_validation_is_kept(dataset, train):
    folder, summary = train(EQUAL, steps=6, checkpoints=3, learning_rate=5e-3)
    assert [point.step for point in summary.validation_curve] == [2, 4, 6]
    evaluation, _ = evaluate(dataset.folder, folder, "val", DEMO.decoding)
    assert evaluation.score == max(point.value for point in summary.validation_curve)


def test_a_loss_that_is_not_finite_fails_the_trial_and_saves_nothing(dataset, base, tmp_path):
    broken = Checkpoint.load(base.folder)
    broken.parameters["gate.bias"][0] = math.nan
    broken.save(tmp_path / "base")
    recipe = replace(DEMO.recipe, batch_size=1)
    with pytest.raises(TrainingError, match="loss became nan"):
        train_trial(dataset.folder, tmp_path / "base", recipe, EQUAL, 0, tmp_path / "out", ignore)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ({"spice": 1}, "no metric 'spice'"),
        ({"cider": -1}, "weight of cider"),
        ({"cider": math.nan}, "weight of cider"),
        ({"cider": 0}, "above zero"),
    ],
)
def test_bad_weights_are_refused(train, weights, cause):
    with pytest.raises(InputError, match=cause):
        train(weights)


@pytest.mark.parametrize("train_encoder", [False, True])
def test_the_encoder_moves_only_when_asked(base, train, train_encoder):
    before = Checkpoint.load(base.folder).parameters
    after = Checkpoint.load(train(EQUAL, train_encoder=train_encoder)[0]).parameters
    assert after["embed_regions.weight"].equal(before["embed_regions.weight"]) != train_encoder
    assert not after["lstm.weight"].equal(before["lstm.weight"])


@pytest.mark.parametrize("batch", range(1, 7))
def test_image_contrast_never_sets_a_study_against_itself(dataset, base, batch):
    data = load_dataset(dataset.folder)
    split, model = data.splits["train"], Checkpoint.load(base.folder).model(data.device)
    studies, scored_against = torch.arange(batch) * 3, []

    class Recording:
        references = split.reports

        def per_report(self, tokens, lengths, references):
            scored_against.append(references)
            return split.scorer.per_report(tokens, lengths, references)

    recipe = replace(DEMO.recipe, image_contrast=1)
    SelfCritic(model, recipe, ReferenceRewards(Recording())).attempt(
        studies, split.features(studies)
    )
    own, *others = scored_against
    assert np.shape(others) == (4, len(own))
    assert (np.array(others) != own).all()
