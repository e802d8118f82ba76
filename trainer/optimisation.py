"""What pretraining and SCST share: batches and the update."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from trainer.errors import TrainingError
from trainer.models.interface import ReportModel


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


def finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise TrainingError(f"the loss became {loss}: try a lower learning_rate")
    return loss


class Optimiser:
    """Adam on gradients that are clamped value by value."""

    def __init__(self, model: ReportModel, gradient_clamp: float) -> None:
        self._parameters = list(model.parameters())
        self._adam = torch.optim.Adam(self._parameters, betas=(0.9, 0.98), fused=True)
        self._clamp = gradient_clamp

    def step(self, loss: Tensor, learning_rate: float) -> float:
        loss.backward()
        value = finite(loss.item())
        torch.nn.utils.clip_grad_value_(self._parameters, self._clamp, foreach=True)
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        self._adam.zero_grad()
        return value
