"""One step of self-critical training (Eq. 19-20 of Xu et al.): sample, score, weigh.

Shapes: B studies, S samples per study, T words, K metrics.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainer.decoding import sample
from trainer.hardware import resolve_precision
from trainer.metrics.scorer import Scorer
from trainer.models.interface import ReportModel
from trainer.models.layers import drop_channels
from trainer.passes import Pass
from trainer.rollout import Pause, Rollout, lengths, scored_positions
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


class SelfCritic:
    def __init__(
        self,
        model: ReportModel,
        recipe: Recipe,
        scorer: Scorer,
        clinical: TokenReward | None = None,
    ) -> None:
        """With `clinical`, there is one more metric after the scorer's."""
        self._recipe, self._scorer, self._clinical = recipe, scorer, clinical
        precision = resolve_precision(recipe.precision, model.device, model.settings.width)
        plain = Pass(model, partial(_write_samples, recipe), precision, recipe.temperature)
        self._sample = plain.replayed_on_a_gpu() if recipe.cuda_graphs else plain

    def attempt(self, features: Tensor, studies: Tensor) -> Attempts:
        """`studies` are the scorer's numbers of the references, on the host."""
        samples, sampled = self._recipe.samples, self._sample(features)
        tokens, found = sampled.tokens.cpu(), sampled.log_probabilities.sum(1)
        grid = len(studies), len(tokens) // len(studies)
        scores = self._score(tokens, studies)
        merits = scores
        if contrast := self._recipe.image_contrast:
            others = other_studies(studies, len(self._scorer.references))
            elsewhere = [self._score(tokens, each) for each in others]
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


def _write_samples(
    recipe: Recipe, model: ReportModel, batch: tuple[Tensor, ...], pause: Pause | None
) -> Rollout:
    # Without dropout in the encoder, one pass of it serves every sample and the baseline.
    with torch.set_grad_enabled(recipe.train_encoder and torch.is_grad_enabled()):
        memory = model.encode(drop_channels(batch[0], recipe.channel_dropout))
    return sample(model, memory, recipe, model.settings.max_length, pause)


def other_studies(studies: Tensor, among: int) -> Tensor:
    """[4, B]: for each study of a batch, others out of all `among`. The batch's, if it has four."""
    if len(studies) > _OTHER_STUDIES:
        return torch.stack([studies.roll(shift + 1) for shift in range(_OTHER_STUDIES)])
    return (studies + torch.randint(1, among, (_OTHER_STUDIES, len(studies)))) % among
