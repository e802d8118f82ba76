"""Both stages on synthetic phantoms, with a tiny BART."""

import json
import shutil
import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from rewardtune.trainer.data.dataset import load_dataset
from rewardtune.trainer.data.text import END
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.evaluation.ceiling import evaluate_true_concepts
from rewardtune.trainer.evaluation.measuring import evaluate
from rewardtune.trainer.generation.exported import export_files
from rewardtune.trainer.generation.generator import Generator
from rewardtune.trainer.hardware import seeded
from rewardtune.trainer.loading import load_with_dataset
from rewardtune.trainer.metrics.text import score_texts
from rewardtune.trainer.models.checkpoint import MODEL_FILE, Checkpoint
from rewardtune.trainer.progressive.finetuning import STAGE, train_bart
from rewardtune.trainer.progressive.location import BART_FILE
from rewardtune.trainer.progressive.network import Bart
from rewardtune.trainer.progressive.second_stage import SecondStage, true_concepts
from rewardtune.trainer.rewards.hybrid import HybridReward
from rewardtune.trainer.rewards.samples import ReferenceRewards
from rewardtune.trainer.storage.tensor_file import read_tensors, write_tensors
from rewardtune.trainer.training.blend import evaluate_blends, save_blend
from rewardtune.trainer.training.pretrain import pretrain
from rewardtune.trainer.training.scst import train_trial
from rewardtune.trainer.training.self_critic import SelfCritic
from tests.trainer.conftest import DEMO, ignore
from tests.trainer.progressive.conftest import SETTINGS

CPU = torch.device("cpu")
RECIPE = replace(DEMO.recipe, steps=3, batch_size=8, samples=3)
BRIEF = replace(SETTINGS, max_length=6, epochs=1, batch_size=140, dropout=0.2, bart_steps=3)


@pytest.fixture(scope="module")
def trials(dataset, progressive):
    folders = [progressive.folder.with_name(name) for name in ("cider", "clinical_f1")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rewardtune.trainer.training.scst._SPREAD_STUDIES", RECIPE.batch_size)
        for folder in folders:
            weights = {folder.name: 1}
            train_trial(dataset.folder, progressive.folder, RECIPE, weights, 0, folder, ignore)
    return folders


def validate(dataset, folder):
    return evaluate(dataset.folder, folder, "val", DEMO.decoding)


def true_tokens(dataset, progressive, count):
    _, data = load_with_dataset(progressive.folder, dataset.folder)
    return np.unique(data.tokens(data.splits["train"].reports), axis=0)[:count].tolist()


def test_concepts_come_from_the_part_of_a_report_that_is_learnt():
    report = "mild cardiomegaly . the lungs are clear . no pneumothorax ."
    assert true_concepts(report, 60) == "positive mild cardiomegaly . negative pneumothorax ."
    assert true_concepts(report, 8) == "positive mild cardiomegaly ."


def test_images_become_reports_and_true_concepts_give_better_ones(dataset, progressive):
    evaluation, written = validate(dataset, progressive.folder)
    constant = dataset.summary.constant_report.validation
    assert not evaluation.collapsed
    assert not any("negative" in report.candidate for report in written)
    ceiling = evaluate_true_concepts(dataset.folder, progressive.folder, "val")
    assert constant.score < evaluation.score < ceiling.score


def test_words_of_barts_own_making_are_scored_as_written(dataset, progressive, monkeypatch):
    _, data = load_with_dataset(progressive.folder, dataset.folder)
    studies = data.splits["val"]
    for new in ("effusions", "zzz hearts"):  # The first and last have a known word's stem.
        reports = [
            report.replace("heart", new).replace("effusion", new) for report in studies.reports
        ]
        reports[0] = ""
        assert new.split()[-1] not in load_dataset(dataset.folder).words
        monkeypatch.setattr(data.stage, "reports", lambda _, reports=reports: reports)
        numbers = np.arange(len(studies))
        arguments = np.full((len(studies), 1), END), np.zeros_like(numbers), numbers
        expected = score_texts(studies.reports, reports)
        assert studies.scorer.corpus(*arguments) == pytest.approx(expected.corpus, abs=1e-12)
        items = [list(item.values()) for item in expected.items]
        np.testing.assert_allclose(studies.scorer.per_report(*arguments), items, atol=1e-12)


def test_each_concept_text_is_written_once_and_in_a_batch(dataset, progressive, monkeypatch):
    tokens, batches, write = true_tokens(dataset, progressive, 6), [], Bart.write

    def counted(self, sources, *how):
        batches.append(set(map(tuple, sources)))
        return write(self, sources, *how)

    monkeypatch.setattr(Bart, "write", counted)
    stage = SecondStage(progressive.folder / BART_FILE)
    first = stage.reports(tokens[:4] * 2)
    assert stage.reports(tokens)[:4] * 2 == first
    assert [len(batch) for batch in batches] == [4, 2]


@pytest.mark.parametrize(("precision", "beam"), [("bf16", 1), ("fp32", 3)])
def test_a_report_does_not_depend_on_its_neighbours(
    dataset, progressive, tmp_path, precision, beam
):
    header, weights = read_tensors(progressive.folder / BART_FILE)
    write_tensors(tmp_path / BART_FILE, header | {"precision": precision, "beam": beam}, weights)
    tokens = [[END], [2] * 40, *true_tokens(dataset, progressive, 40)[::10]]
    together, alone = (SecondStage(tmp_path / BART_FILE) for _ in range(2))
    reports = together.reports(tokens)
    assert reports == [alone.reports([row])[0] for row in tokens]
    assert len(set(reports)) > 2


def test_a_sample_earns_the_reward_of_barts_report_for_it(dataset, progressive):
    _, data = load_with_dataset(progressive.folder, dataset.folder)
    train, studies = data.splits["train"], torch.arange(4)
    critic = SelfCritic(
        Checkpoint.load(progressive.folder).model(data.device),
        RECIPE,
        ReferenceRewards(train.scorer),
    )
    with seeded(0, data.device):
        attempts = critic.attempt(studies, train.features(studies))
    reports = SecondStage(progressive.folder / BART_FILE).reports(
        attempts.tokens.flatten(0, 1).tolist()
    )
    expected = HybridReward({"cider": 1}, train.reports).metrics(
        reports, np.repeat(studies.numpy(), RECIPE.samples)
    )
    np.testing.assert_allclose(attempts.rewards.reshape(expected.shape), expected, atol=1e-12)
    assert attempts.advantages.any()


def test_trials_and_blends_share_the_bases_bart_and_move_with_it(dataset, trials, tmp_path):
    home = trials[0].parent
    assert len({Checkpoint.load(folder).content_id() for folder in (home / "base", *trials)}) == 3
    save_blend(trials, [0.5, 0.5], home / "blend")
    (expected,) = evaluate_blends(dataset.folder, trials, [[0.5, 0.5]], DEMO.decoding)
    assert list(home.rglob(BART_FILE)) == [home / "base" / BART_FILE]
    moved = shutil.copytree(home, tmp_path / "moved")
    assert validate(dataset, moved / "blend")[0].score == expected.score
    (moved / "base" / BART_FILE).unlink()
    with pytest.raises(InputError, match="cannot read the model's BART"):
        validate(dataset, moved / "blend")
    (moved / "blend" / "bart.json").write_text("")
    with pytest.raises(InputError, match=r"bart\.json is damaged"):
        validate(dataset, moved / "blend")


def test_an_export_writes_what_the_evaluation_wrote(dataset, trials, tmp_path):
    files = export_files(dataset.folder, trials[0] / MODEL_FILE, DEMO.decoding, {}, {}, {})
    for name, content in files.items():
        (tmp_path / name).write_bytes(
            content if isinstance(content, bytes) else content.read_bytes()
        )
    source = dataset.folder.with_name("source")
    listed = json.loads((source / "annotation.json").read_text())["val"]
    images = {s["id"]: [source / "images" / path for path in s["image_path"]] for s in listed}
    written = validate(dataset, trials[0])[1][:12]
    studies = [images[report.study] for report in written]
    for generator in (
        Generator.load(tmp_path),
        Generator.of(dataset.folder, trials[0], DEMO.decoding),
    ):
        assert generator.write_batch(studies) == [report.candidate for report in written]


def test_both_stages_go_on_to_the_same_bits(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr("rewardtune.trainer.optimisation.resume.SECONDS_BETWEEN_SAVES", 0)

    def run(folder, until=None):
        steps = []

        def on_progress(progress):
            if progress.step:
                steps.append((progress.stage, progress.step))
            if (progress.stage, progress.step) == until:
                raise InterruptedError

        with suppress(InterruptedError):
            return steps, pretrain(dataset.folder, BRIEF, tmp_path / folder, on_progress)
        return steps, None

    steps, undisturbed = run("undisturbed")
    assert steps == [(stage, step) for stage in (STAGE, "pretraining") for step in (1, 2, 3)]
    for start, end in ((0, 1), (1, 3), (3, 4)):
        assert run("interrupted", until=steps[end - 1]) == (steps[start:end], None)
    assert run("interrupted") == (steps[4:], undisturbed)
    assert {file.name for file in (tmp_path / "interrupted").iterdir()} == {MODEL_FILE, BART_FILE}


def test_the_epoch_with_the_lowest_validation_loss_is_kept(dataset, tmp_path, monkeypatch):
    losses, seen = iter([2.0, 1.0, 3.0]), []

    def scripted_loss(bart, _pairs):
        seen.append(bart.weights())
        return next(losses)

    monkeypatch.setattr("rewardtune.trainer.progressive.finetuning._validation_loss", scripted_loss)
    settings = replace(BRIEF, bart_batch_size=200, bart_steps=5)
    stage = train_bart(load_dataset(dataset.folder), settings, tmp_path, ignore)
    assert [step for _, step in stage.header.validation_losses] == [2, 4, 5]
    torch.testing.assert_close(load_file(tmp_path / BART_FILE), seen[1], rtol=0, atol=0)


def test_another_bart_or_dataset_is_refused(dataset, progressive, tmp_path):
    shutil.copytree(progressive.folder, tmp_path, dirs_exist_ok=True)
    header, weights = read_tensors(tmp_path / BART_FILE)
    write_tensors(tmp_path / BART_FILE, header | {"dataset_id": "another"}, weights)
    with pytest.raises(InputError, match="trained on another dataset"):
        validate(dataset, tmp_path)
    train_bart(load_dataset(dataset.folder), BRIEF, tmp_path, ignore)
    assert Checkpoint.load(tmp_path).spec.settings == SETTINGS
    with pytest.raises(InputError, match="belongs to another model"):
        validate(dataset, tmp_path)


def test_dropping_pieces_leaves_the_others_logits_as_published(published):
    from transformers import BartForConditionalGeneration

    bart = Bart.published(SETTINGS.bart, ["no pleural effusion ."], CPU)
    (pieces,) = bart.encode(["no effusion ."])
    assert bart.alphabet.decode([pieces]) == ["no effusion ."]
    kept, whole = (
        torch.tensor(bart.alphabet.kept),
        BartForConditionalGeneration.from_pretrained(published),
    )
    assert len(kept) < 20
    expected = whole(kept[pieces][None]).logits[..., kept]
    torch.testing.assert_close(bart.network(torch.tensor([pieces])).logits, expected)


@pytest.mark.parametrize(
    "name", ["stranger/bart-base", "/srv/bart", "facebook/bart-base/../x", "facebook/bart-base\n"]
)
def test_a_request_names_only_the_makers_barts(name):
    with pytest.raises(InputError, match="bart must be facebook/bart-NAME"):
        replace(SETTINGS, bart=name)


def test_a_bart_without_safetensors_is_refused(published):
    repository = published.parents[1]
    copy = shutil.copytree(repository, repository.with_name("models--facebook--bart-pickled"))
    (weights,) = copy.rglob("model.safetensors")
    torch.save(load_file(weights), weights.with_name("pytorch_model.bin"))
    weights.unlink()
    for name in ("facebook/bart-pickled", "facebook/bart-missing"):
        with pytest.raises(InputError, match=f"cannot load the bart '{name}'"):
            Bart.published(name, ["no effusion ."], CPU)


def test_without_the_extra_only_progressive_is_refused(dataset, progressive, tmp_path, monkeypatch):
    for module in ("network", "second_stage", "finetuning"):
        monkeypatch.delitem(sys.modules, f"rewardtune.trainer.progressive.{module}")
    monkeypatch.setitem(sys.modules, "transformers", None)
    message = r"needs transformers: run `pip install '\.\[progressive\]'`"
    with pytest.raises(InputError, match=message):
        pretrain(dataset.folder, BRIEF, tmp_path, ignore)
    with pytest.raises(InputError, match=message):
        validate(dataset, progressive.folder)
    pretrain(dataset.folder, replace(BRIEF, model="meshed-memory"), tmp_path, ignore)
    with pytest.raises(InputError, match="is not progressive"):
        evaluate_true_concepts(dataset.folder, tmp_path, "val")
