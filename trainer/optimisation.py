"""What pretraining and SCST share: batches and the update."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn

from trainer.errors import TrainingError


def batches(studies: int, batch_size: int, seed: int) -> Iterator[Tensor]:
    """Study numbers, epoch after epoch. An epoch's remainder is left out, so batches are full."""
    generator = torch.Generator().manual_seed(seed)
    size = min(batch_size, studies)
    while True:
        order = torch.randperm(studies, generator=generator)
        yield from order[: studies - studies % size].split(size)


def numbered_batches(
    studies: int, batch_size: int, seed: int, done: int, steps: int
) -> Iterator[tuple[int, Tensor]]:
    """The steps after the first `done`, counted from 1."""
    return islice(enumerate(batches(studies, batch_size, seed), start=1), done, steps)


def cosine(progress: float) -> float:
    """Falls from 1 to 0 as progress goes from 0 to 1."""
    return (1 + math.cos(math.pi * progress)) / 2


def finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise TrainingError(f"the loss became {loss}: try a lower learning_rate")
    return loss


class Optimiser:
    """AdamW on gradients that are clamped value by value."""

    def __init__(self, model: nn.Module, gradient_clamp: float, weight_decay: float = 0) -> None:
        self._model, self._parameters, self._clamp = model, list(model.parameters()), gradient_clamp
        matrices = [parameter for parameter in self._parameters if parameter.ndim == 2]
        others = [parameter for parameter in self._parameters if parameter.ndim != 2]
        groups: list[dict[str, Any]] = [{"params": matrices}, {"params": others, "weight_decay": 0}]
        self._adam = torch.optim.AdamW(
            groups, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True
        )

    def step(self, loss: Tensor, learning_rate: float) -> float:
        loss.backward()
        torch.nn.utils.clip_grad_value_(self._parameters, self._clamp, foreach=True)
        for group in self._adam.param_groups:
            group["lr"] = learning_rate
        self._adam.step()
        self._adam.zero_grad()
        # Read last, so that a GPU has the whole update queued before the host waits.
        return finite(loss.item())

    def state(self) -> dict[str, Tensor]:
        """The model's parameters, and Adam's moments as `number:name`."""
        moments = self._adam.state_dict()["state"]
        flat = {f"{i}:{name}": value for i in moments for name, value in moments[i].items()}
        return self._model.state_dict() | flat

    def restore(self, state: dict[str, Tensor]) -> None:
        self._model.load_state_dict({name: state[name] for name in self._model.state_dict()})
        moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, value in state.items():
            number, _, name = key.partition(":")
            if name:
                moments[int(number)][name] = value.clone()
        self._adam.load_state_dict(self._adam.state_dict() | {"state": moments})
