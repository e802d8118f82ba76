"""What pretraining and SCST share: batches, the update, and the choice of a checkpoint."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from trainer.data.dataset import Dataset
from trainer.errors import TrainingError
from trainer.evaluation import measure, write_reports
from trainer.models.checkpoint import Checkpoint
from trainer.models.interface import ReportModel
from trainer.results import CurvePoint
from trainer.settings import Decoding


def batches(studies: int, batch_size: int, seed: int) -> Iterator[Tensor]:
    """Study numbers, epoch after epoch. An epoch's remainder is left out, so batches are full."""
    generator = torch.Generator().manual_seed(seed)
    size = min(batch_size, studies)
    while True:
        order = torch.randperm(studies, generator=generator)
        yield from order[: studies - studies % size].split(size)


def cosine(progress: float) -> float:
    """Falls from 1 to 0 as progress goes from 0 to 1."""
    return (1 + math.cos(math.pi * progress)) / 2


class Optimiser:
    """Adam on gradients that are clamped value by value."""

    def __init__(self, model: ReportModel, gradient_clamp: float) -> None:
        self._parameters = list(model.parameters())
        self._adam = torch.optim.Adam(self._parameters, betas=(0.9, 0.98), fused=True)
        self._clamp = gradient_clamp

    def step(self, loss: Tensor, learning_rate: float) -> float:
        loss.backward()
        value = loss.item()
        if not math.isfinite(value):
            raise TrainingError(f"the loss became {value}: try a lower learning_rate")
        torch.nn.utils.clip_grad_value_(self._parameters, self._clamp, foreach=True)
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        self._adam.zero_grad()
        return value


def require_finite(checkpoint: Checkpoint) -> Checkpoint:
    if not all(value.isfinite().all() for value in checkpoint.parameters.values()):
        raise TrainingError("the parameters are no longer finite: try a lower learning_rate")
    return checkpoint


class BestOnValidation:
    """Keeps the checkpoint with the best Score, and a collapsed one only for want of any other."""

    def __init__(self, dataset: Dataset) -> None:
        self.curve: list[CurvePoint] = []
        self.best: Checkpoint
        self._dataset = dataset
        self._rank = (False, -math.inf)

    def offer(self, step: int, checkpoint: Checkpoint) -> None:
        studies, model = self._dataset.splits["val"], checkpoint.model(self._dataset.device)
        tokens = write_reports(model, studies, checkpoint.spec.settings.max_length, Decoding())
        evaluation = measure(studies, tokens)
        self.curve.append(CurvePoint(step, evaluation.score))
        rank = (not evaluation.collapsed, evaluation.score)
        if rank > self._rank:
            self.best, self._rank = require_finite(checkpoint), rank
