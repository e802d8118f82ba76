"""The seam between `progressive` and training: a model's dataset speaks the model's language.

A dataset says what a model is taught to write (`targets`) and what its tokens come to (`text` and
`scorer`). For `progressive` those are concepts and BART's reports, and nothing else differs.
Other models must work without transformers, so what needs it is imported late.
"""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from rewardtune.trainer.data.dataset import Dataset, load_dataset
from rewardtune.trainer.data.studies import Index, read_index
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.models.checkpoint import Checkpoint, ModelSpec
from rewardtune.trainer.progressive.location import bart_path
from rewardtune.trainer.results import OnProgress
from rewardtune.trainer.settings import PretrainSettings

if TYPE_CHECKING:
    from rewardtune.trainer.progressive.second_stage import SecondStage


def dataset_to_learn(
    dataset: Path, settings: PretrainSettings, folder: Path, on_progress: OnProgress
) -> Dataset:
    """For a new model in `folder`. That of `progressive` needs BART, which is trained first."""
    if settings.model != "progressive":
        return load_dataset(dataset)
    from rewardtune.trainer.progressive.finetuning import train_bart

    stage = train_bart(load_dataset(dataset), settings, folder, on_progress)
    return _concept_dataset(dataset, read_index(dataset), stage)


def load_with_dataset(model: Path, dataset: Path) -> tuple[Checkpoint, Dataset]:
    """The model in a base's, trial's or blend's folder, and the dataset as it sees it."""
    checkpoint, index = Checkpoint.load(model), read_index(dataset)
    stage = second_stage_of(checkpoint.spec, model)
    if (stage.header if stage else checkpoint.spec).dataset_id != index.content_id:
        raise InputError(f"the model in {model} was trained on another dataset")
    return checkpoint, _concept_dataset(dataset, index, stage) if stage else load_dataset(dataset)


def second_stage_of(spec: ModelSpec, model: Path) -> "SecondStage | None":
    if spec.settings.model != "progressive":
        return None
    from rewardtune.trainer.progressive.second_stage import load_stage

    stage = load_stage(bart_path(model))
    if stage.content_id != spec.dataset_id:
        raise InputError(f"{bart_path(model)} belongs to another model than that in {model}")
    return stage


@lru_cache(maxsize=2)
def _concept_dataset(folder: Path, index: Index, stage: "SecondStage") -> Dataset:
    from rewardtune.trainer.progressive.dataset import ConceptDataset

    return ConceptDataset(folder, index, stage)
