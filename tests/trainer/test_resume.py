from contextlib import suppress
from dataclasses import replace

import pytest

from rewardtune.trainer.models.checkpoint import MODEL_FILE, Checkpoint
from rewardtune.trainer.optimisation.resume import RESUME_FILE
from rewardtune.trainer.training.pretrain import pretrain
from rewardtune.trainer.training.scst import train_trial
from tests.trainer.conftest import DEMO

STEPS = 6


@pytest.fixture(autouse=True)
def save_after_every_step(monkeypatch):
    monkeypatch.setattr("rewardtune.trainer.optimisation.resume.SECONDS_BETWEEN_SAVES", 0)


@pytest.fixture(params=["pretraining", "trial"])
def run(request, dataset, base):
    """Gives the steps that a call took, and its summary and model unless it was interrupted."""

    def train(folder, seed, on_progress):
        if request.param == "trial":
            recipe = replace(
                DEMO.recipe, steps=STEPS, batch_size=2, dropout=0.2, checkpoints=2, average_last=0.7
            )
            weights = {"cider": 1}
            return train_trial(
                dataset.folder, base.folder, recipe, weights, seed, folder, on_progress
            )
        settings = replace(
            DEMO.pretraining, epochs=2, batch_size=140, max_length=4, dropout=0.2, seed=seed
        )
        return pretrain(dataset.folder, settings, folder, on_progress)

    def call(folder, until=None, seed=0):
        steps = []

        def on_progress(progress):
            steps.append(progress.step)
            if progress.step == until:
                raise InterruptedError

        with suppress(InterruptedError):
            return steps, (train(folder, seed, on_progress), Checkpoint.load(folder).content_id())
        return steps, None

    return call


def test_an_interrupted_training_goes_on_to_the_same_bits(run, tmp_path):
    _, undisturbed = run(tmp_path / "undisturbed")
    folder = tmp_path / "interrupted"
    assert [run(folder, until)[0] for until in (1, 3, 4)] == [[1], [2, 3], [4]]
    assert run(folder) == ([5, 6], undisturbed)
    assert [file.name for file in folder.iterdir()] == [MODEL_FILE]


def test_a_damaged_file_or_one_of_another_training_is_not_used(run, tmp_path):
    run(tmp_path, until=2, seed=1)
    assert run(tmp_path, until=2)[0] == [1, 2]
    file = tmp_path / RESUME_FILE
    file.write_bytes(file.read_bytes()[:-4] + b"\x01\x02\x03\x04")
    assert run(tmp_path, until=3)[0] == [1, 2, 3]
