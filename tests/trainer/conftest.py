from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest

from rewardtune.trainer.importing.build import build_dataset
from rewardtune.trainer.importing.synthetic import draw_phantoms
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.results import BaseSummary, DatasetSummary
from rewardtune.trainer.training.pretrain import pretrain
from rewardtune.trainer.training.scst import train_trial
from tests.support.once import built_once

DEMO = PRESETS["demo"]


class Built(NamedTuple):
    folder: Path
    summary: DatasetSummary | BaseSummary


def ignore(_progress):
    pass


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """The demo's phantoms, moved after the import as the service moves them."""

    def build(root):
        draw_phantoms(root / "source")
        summary = build_dataset(root / "source", None, DEMO.data, root / "partial", ignore)
        return Built((root / "partial").rename(root / "dataset"), summary)

    return built_once(tmp_path_factory, "dataset", build)[1]


@pytest.fixture(scope="session")
def base(dataset, tmp_path_factory):
    def build(folder):
        return pretrain(dataset.folder, DEMO.pretraining, folder, ignore)

    return Built(*built_once(tmp_path_factory, "base", build))


@pytest.fixture(scope="session")
def train(dataset, base, tmp_path_factory):
    """Run a trial, by default a very short one, and give its folder and summary."""

    def run(weights, seed=0, on_progress=ignore, **settings):
        recipe = replace(DEMO.recipe, **{"steps": 2, "batch_size": 4, **settings})
        folder = tmp_path_factory.mktemp("trial")
        return folder, train_trial(
            dataset.folder, base.folder, recipe, weights, seed, folder, on_progress
        )

    return run
