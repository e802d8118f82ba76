"""One step of self-critical training (Eq. 19-20 of Xu et al.): sample, score, weigh.

Shapes: B studies, S samples per study, T words, K metrics.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from trainer.decoding import sample
from trainer.hardware import autocast, resolve_precision, start_copy_to_host
from trainer.metrics.scorer import Scorer
from trainer.models.interface import ReportModel
from trainer.models.layers import drop_channels
from trainer.rollout import Rollout, lengths, scored_positions
from trainer.settings import Recipe

Floats = NDArray[np.float64]
# From reports [N, T] and the numbers of their references [N] to rewards [N].
TokenReward = Callable[[NDArray[np.int64], NDArray[np.int64]], Floats]

# How many other references `image_contrast` scores a report against.
_OTHER_STUDIES = 4


@dataclass(frozen=True)
class Attempts:
    """Sampled reports, and how they scored."""

    tokens: Tensor
    """[B, S, T], on the host."""
    log_probabilities: Tensor
    """[B, S]"""
    rewards: Floats
    """[B, S, K]"""
    advantages: Floats
    """[B, S, K]: rewards less their baseline."""

    def loss(self, weights: Floats) -> Tensor:
        """The loss whose gradient is Eq. 20, per word written."""
        words = int(scored_positions(self.tokens.flatten(0, 1)).sum())
        advantages = torch.from_numpy(self.advantages @ weights / words)
        return -(self.log_probabilities * advantages.to(self.log_probabilities)).sum()


class Sampler(nn.Module):
    """From features to samples: the part of a step that a CUDA graph can replay."""

    def __init__(self, model: ReportModel, recipe: Recipe, fixed_shape: bool) -> None:
        super().__init__()
        self.model, self._recipe, self._fixed_shape = model, recipe, fixed_shape

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        # Without dropout in the encoder, one pass of it serves every sample and the baseline.
        with torch.set_grad_enabled(self._recipe.train_encoder and torch.is_grad_enabled()):
            memory = self.model.encode(drop_channels(features, self._recipe.channel_dropout))
        max_length = self.model.settings.max_length
        return tuple(sample(self.model, memory, self._recipe, max_length, self._fixed_shape))


class SelfCritic:
    def __init__(
        self,
        model: ReportModel,
        recipe: Recipe,
        scorer: Scorer,
        clinical: TokenReward | None = None,
    ) -> None:
        """With `clinical`, there is one more metric after the scorer's."""
        self._model, self._recipe, self._scorer, self._clinical = model, recipe, scorer, clinical
        self._precision = resolve_precision(recipe.precision, model.device, model.settings.width)
        self._to_capture = recipe.cuda_graphs and model.device.type == "cuda"
        self._sample: Callable[[Tensor], tuple[Tensor, ...]] = Sampler(
            model, recipe, fixed_shape=recipe.cuda_graphs
        )

    def attempt(self, features: Tensor, studies: Tensor) -> Attempts:
        """`studies` are the scorer's numbers of the references, on the host."""
        model, samples = self._model, self._recipe.samples
        with autocast(model.device, self._precision):
            if self._to_capture and torch.is_grad_enabled():
                self._capture(features)
            rollout = Rollout(*self._sample(features))
            wait_for_tokens = start_copy_to_host(rollout.tokens)
            # A GPU works on this while the host scores.
            found = rollout.log_probabilities(model, self._recipe.temperature).sum(1)

        tokens = wait_for_tokens()
        grid = len(studies), len(tokens) // len(studies)
        scores = self._score(tokens, studies)
        merits = scores
        if contrast := self._recipe.image_contrast:
            shifts = range(1, _OTHER_STUDIES + 1)
            elsewhere = [self._score(tokens, studies.roll(shift)) for shift in shifts]
            merits = scores - contrast * np.mean(elsewhere, axis=0)
        if self._clinical:
            # It needs no contrast, having already lost what it earns for other studies.
            references = studies.repeat_interleave(grid[1]).numpy()
            clinical = self._clinical(tokens.numpy(), references).reshape(grid)
            scores, merits = np.dstack([scores, clinical]), np.dstack([merits, clinical])
        merits, baseline = np.split(merits, [samples], axis=1)
        if self._recipe.baseline == "other-samples":
            baseline = (merits.sum(1, keepdims=True) - merits) / (samples - 1)
        return Attempts(
            tokens.view(*grid, -1)[:, :samples],
            found.view(grid)[:, :samples],
            scores[:, :samples],
            merits - baseline,
        )

    def _score(self, tokens: Tensor, studies: Tensor) -> Floats:
        """[B, slots, K], each study's reports against the reference of its entry in `studies`."""
        slots = len(tokens) // len(studies)
        references = studies.repeat_interleave(slots).numpy()
        scores = self._scorer.per_report(tokens.numpy(), lengths(tokens).numpy(), references)
        return scores.reshape(len(studies), slots, -1)

    def _capture(self, features: Tensor) -> None:
        # Its trial runs must not use up the step's random numbers: a resumed trial captures later.
        with torch.random.fork_rng(devices=[features.device]):
            self._sample = torch.cuda.make_graphed_callables(  # type: ignore[assignment]
                self._sample, (features.clone(),), allow_unused_input=True
            )
        self._to_capture = False
