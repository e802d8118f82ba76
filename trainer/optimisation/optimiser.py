"""What pretraining and SCST share: batches and the update."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from rewardtune.trainer.errors import TrainingError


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
        raise TrainingError(f"the loss became {loss}: try a lower learning rate")
    return loss


class Optimiser:
    """AdamW on gradients that are clamped value by value.

    Through torch's function, since its class imports the compiler: seconds in each new worker.
    """

    def __init__(self, model: nn.Module, gradient_clamp: float, weight_decay: float = 0) -> None:
        self._model, self._clamp, self._weight_decay = model, gradient_clamp, weight_decay
        self._parameters = dict(model.named_parameters())
        self._moments = {
            f"{kind}:{name}": value.new_zeros(() if kind == "steps" else value.shape)
            for kind in ("mean", "square", "steps")
            for name, value in self._parameters.items()
        }

    def step(self, loss: Tensor, learning_rate: float) -> float:
        loss.backward()
        learning = {name: p for name, p in self._parameters.items() if p.grad is not None}
        torch.nn.utils.clip_grad_value_(learning.values(), self._clamp, foreach=True)
        for decays in (True, False):
            names = [name for name, p in learning.items() if (p.ndim == 2) == decays]
            self._update(names, learning_rate, decays * self._weight_decay)
        self._model.zero_grad()
        # Read last, so that a GPU has the whole update queued before the host waits.
        return finite(loss.item())

    def state(self) -> dict[str, Tensor]:
        """The model's parameters, and Adam's moments as `kind:name`."""
        return self._model.state_dict() | self._moments

    def restore(self, state: dict[str, Tensor]) -> None:
        for name, value in self.state().items():
            value.copy_(state[name])

    @torch.no_grad()
    def _update(self, names: list[str], learning_rate: float, weight_decay: float) -> None:
        parameters: list[Any] = [self._parameters[name] for name in names]
        adamw(
            parameters,
            [parameter.grad for parameter in parameters],
            exp_avgs=[self._moments[f"mean:{name}"] for name in names],
            exp_avg_sqs=[self._moments[f"square:{name}"] for name in names],
            max_exp_avg_sqs=[],
            state_steps=[self._moments[f"steps:{name}"] for name in names],
            lr=learning_rate,
            beta1=0.9,
            beta2=0.98,
            eps=1e-8,
            weight_decay=weight_decay,
            amsgrad=False,
            maximize=False,
            fused=True,
        )
