from dataclasses import replace

import pytest

from rewardtune.trainer.data.dataset import load_dataset
from rewardtune.trainer.progressive.second_stage import true_concepts
from rewardtune.trainer.training.pretrain import pretrain
from tests.support.tiny_bart import NAME, cache_tiny_bart
from tests.trainer.conftest import DEMO, Built, ignore

SETTINGS = replace(
    DEMO.pretraining_of("progressive"),
    width=32,
    encoder_blocks=1,
    epochs=10,
    learning_rate=1e-2,
    dropout=0.0,
    bart=NAME,
    bart_steps=208,
    bart_learning_rate=1e-2,
)


@pytest.fixture(scope="package", autouse=True)
def published(dataset, tmp_path_factory):
    """The folder of the only BART that there is: the hub itself is never asked."""
    cache, reports = tmp_path_factory.mktemp("hub"), load_dataset(dataset.folder).splits["train"]
    concepts = [true_concepts(report, SETTINGS.max_length) for report in reports.reports]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache))
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        yield cache_tiny_bart(cache, [*reports.reports, *concepts])


@pytest.fixture(scope="package")
def progressive(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "base"
    return Built(folder, pretrain(dataset.folder, SETTINGS, folder, ignore))
