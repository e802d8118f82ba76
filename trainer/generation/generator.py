"""Writing reports for new X-rays. This is research software, not for diagnosis."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike

from rewardtune.trainer.data.feature_rows import as_features
from rewardtune.trainer.data.features import Features, raw_features, standardised
from rewardtune.trainer.data.text import END
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.generation.exported import Companions
from rewardtune.trainer.generation.given_images import read_given
from rewardtune.trainer.hardware import default_device
from rewardtune.trainer.loading import second_stage_of
from rewardtune.trainer.models.checkpoint import Checkpoint
from rewardtune.trainer.settings import Decoding
from rewardtune.trainer.writing.decoding import write

AnyPath = str | PathLike[str]


@dataclass(frozen=True)
class Written:
    report: str
    notes: list[str]
    """On its images, such as that one stood for both views."""


class Generator:
    """Preprocesses and decodes exactly as an import and an evaluation do."""

    def __init__(self, folder: Path, companions: Companions) -> None:
        checkpoint = Checkpoint.load(folder)
        spec = checkpoint.spec
        self._second_stage = stage = second_stage_of(spec, folder)
        words = stage.header.concept_words if stage else companions.vocabulary
        sizes = len(words), companions.statistics.shape
        if sizes != (spec.vocabulary, (2, spec.channels)):
            raise InputError("the vocabulary or the feature statistics belong to another model")
        self._model = checkpoint.model(default_device())
        self._companions, self._shape = companions, (spec.regions, spec.channels)

    @classmethod
    def load(cls, folder: AnyPath) -> Self:
        """From a folder that `rewardtune export` wrote."""
        companions = Companions.of_export(Path(folder))
        return cls(Path(folder), companions)

    @classmethod
    def of(cls, dataset: Path, model: Path, decoding: Decoding) -> Self:
        """From the folders of a dataset and of a base, trial or blend."""
        return cls(model, Companions.of_dataset(dataset, decoding))

    def write(self, frontal: AnyPath, lateral: AnyPath | None = None) -> str:
        """One study's report: lower-case words, with spaces between them."""
        return self.write_batch([[frontal, lateral] if lateral else [frontal]])[0]

    def write_batch(self, studies: Sequence[Sequence[AnyPath]]) -> list[str]:
        """As `write_with_notes`, whose notes become warnings."""
        written = self.write_with_notes(studies)
        for note in dict.fromkeys(note for each in written for note in each.notes):
            warnings.warn(note, stacklevel=2)
        return [each.report for each in written]

    def write_with_notes(self, studies: Sequence[Sequence[AnyPath]]) -> list[Written]:
        """Each study is a frontal image and perhaps a lateral one. All are in memory at once."""
        if not studies:
            raise InputError("a report needs a study")
        data, optional = self._companions.data, self._model.settings.lateral_dropout > 0
        reading = data.image_side, optional, self._companions.drafts
        given = [read_given(list(map(Path, views)), *reading) for views in studies]
        raw = raw_features([each.pixels for each in given], data, self._companions.own_backbone)
        return list(map(Written, self._write(raw), (each.notes for each in given)))

    def write_from_features(self, studies: Sequence[ArrayLike]) -> list[str]:
        """Each study is [regions, channels] or [channels], as its dataset's features were given."""
        features = [as_features(np.asarray(study)) for study in studies]
        if (shapes := {study.shape for study in features}) != {self._shape}:
            raise InputError(f"features must have the shape {self._shape}, not {sorted(shapes)}")
        return self._write(np.stack(features))

    @torch.inference_mode()
    def _write(self, raw: Features) -> list[str]:
        companions = self._companions
        features = torch.from_numpy(standardised(raw, companions.statistics))
        tokens = write(self._model, features.to(self._model.device), companions.decoding)
        if self._second_stage:
            return self._second_stage.reports(tokens.tolist())
        words = companions.vocabulary
        return [" ".join(words[t] for t in row if t != END) for row in tokens.tolist()]
