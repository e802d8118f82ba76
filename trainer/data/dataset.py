"""A dataset as training reads it. A process loads each one once."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rewardtune.trainer.data.feature_rows import FeatureRows
from rewardtune.trainer.data.studies import SPLITS, Index, StoredStudy, read_index
from rewardtune.trainer.data.text import END, UNKNOWN
from rewardtune.trainer.hardware import default_device
from rewardtune.trainer.metrics.scorer import Scorer
from rewardtune.trainer.results import Split

# Without gradients a batch holds this many feature values: about 40 studies at paper size.
_BATCH_VALUES = 2**25
_MAX_BATCH = 512


class Dataset:
    def __init__(self, folder: Path, index: Index) -> None:
        self.folder, self.content_id = folder, index.content_id
        self.device = default_device()
        self.vocabulary = len(index.vocabulary)
        # Rare words get ids beyond the model's, so that any report can be scored as it stands.
        every_word = {word for study in index.studies for word in study.report.split()}
        self.words = [*index.vocabulary, *sorted(every_word.difference(index.vocabulary))]
        self._ids = {word: token for token, word in enumerate(self.words)}

        features = FeatureRows(folder, len(index.studies))
        self.regions, self.channels = features.regions, features.channels
        self.splits: dict[Split, DatasetSplit] = {}
        start = 0
        for split in SPLITS:
            studies = [study for study in index.studies if study.split == split]
            self.splits[split] = DatasetSplit(self, studies, features, start)
            start += len(studies)

    def tokens(self, reports: Sequence[str]) -> NDArray[np.int64]:
        """Whole reports [N, T], each followed by at least one end token."""
        words = [report.split() for report in reports]
        tokens = np.full((len(words), max(map(len, words)) + 1), END)
        for row, report in zip(tokens, words, strict=True):
            row[: len(report)] = [self._ids[word] for word in report]
        return tokens

    def targets(self, reports: Sequence[str], max_length: int) -> Tensor:
        """Reports as a model is taught them [B, T]: cut to the length, rare words unknown."""
        tokens = self.tokens(reports)[:, :max_length]
        known = np.where(tokens < self.vocabulary, tokens, UNKNOWN)
        if self.device.type == "cuda":  # Its graphs take one shape.
            known = np.pad(known, [(0, 0), (0, max_length - known.shape[1])], constant_values=END)
        return torch.from_numpy(known).to(self.device)

    def text(self, tokens: NDArray[np.int64]) -> list[str]:
        return [" ".join(self.words[t] for t in row if t != END) for row in tokens.tolist()]


class DatasetSplit:
    def __init__(
        self, dataset: Dataset, studies: list[StoredStudy], features: FeatureRows, first_row: int
    ) -> None:
        self.dataset = dataset
        self.ids = [study.id for study in studies]
        self.reports = [study.report for study in studies]
        self._features, self._rows = features, first_row + np.arange(len(studies))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.dataset.words, self.reports)

    def inference_batches(self) -> tuple[Tensor, ...]:
        size = _BATCH_VALUES // (self.dataset.regions * self.dataset.channels)
        return torch.split(torch.arange(len(self)), min(max(size, 1), _MAX_BATCH))

    def features(self, studies: Tensor) -> Tensor:
        """[B, regions, channels] in fp16 on the device, for study numbers on the host."""
        rows = self._features.read(self._rows[studies.numpy()])
        return torch.from_numpy(rows).to(self.dataset.device)

    def references(self, studies: Tensor) -> list[str]:
        return [self.reports[study] for study in studies.tolist()]


def load_dataset(folder: Path) -> Dataset:
    return _load_dataset(folder, read_index(folder))


_load_dataset = lru_cache(maxsize=2)(Dataset)
