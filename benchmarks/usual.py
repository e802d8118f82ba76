"""The usual way to train and validate: the plain model in fp32, one report a row.

It is a fair rival: keys and values are projected once per pass, and every loop stops as soon as its
last report has ended. `ends` are the lengths that `benchmarks.workload` prescribes, or None for a
model that ends its reports itself.
"""

import math
from collections import Counter
from collections.abc import Callable
from functools import cache
from random import Random
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from benchmarks.workload import end_at
from rewardtune.trainer.data.text import END
from rewardtune.trainer.models.interface import ReportModel
from rewardtune.trainer.settings import Recipe
from tests.trainer import plain_model
from tests.trainer.metrics.samples import SENTENCES

if TYPE_CHECKING:
    from tests.trainer.metrics.oracle import Oracle

Reward = Callable[[Tensor], np.ndarray]
"""From tokens [R, T], in study order, to one weighted reward each."""
Ends = Tensor | None


def usual_scores(references: list[str], candidates: list[str]) -> np.ndarray:
    """By pycocoevalcap. Each reference has an equal share of the candidates, in order."""
    repeated = np.repeat(references, len(candidates) // len(references)).tolist()
    return _warm_oracle().score(repeated, candidates)[1].sum(1)


@cache
def _warm_oracle() -> "Oracle":
    from tests.trainer.metrics.oracle import Oracle

    oracle, random = Oracle(), Random(0)
    reports = [" ".join(random.choices(SENTENCES, k=5)) for _ in range(2001)]
    oracle.score(reports[1:], reports[:-1])  # Until the JVM has compiled METEOR.
    return oracle


class UsualTrainer:
    def __init__(self, model: ReportModel) -> None:
        self._model, self._max_length = model, model.settings.max_length
        self._adam = torch.optim.Adam(model.parameters(), 1e-5, betas=(0.9, 0.98))

    def pretraining_step(self, features: Tensor, targets: Tensor) -> None:
        dropout = self._model.settings.dropout
        found = plain_model.log_probabilities(self._model, features.float(), targets, dropout)
        self._update(-found.sum() / found.count_nonzero())

    def scst_step(self, features: Tensor, ends: Ends, recipe: Recipe, reward: Reward) -> None:
        repeated = features.float().repeat_interleave(recipe.samples, 0)
        own, last = (None, None) if ends is None else (ends[:, : recipe.samples], ends[:, -1])
        tokens, found = self.sample(repeated, own, recipe)
        rewards = reward(tokens).reshape(len(features), recipe.samples)
        if recipe.baseline == "other-samples":
            baseline = (rewards.sum(1, keepdims=True) - rewards) / (recipe.samples - 1)
        else:
            baseline = reward(self.greedy(features.float(), last))[:, None]
        advantages = torch.from_numpy(rewards - baseline).to(found).view(-1, 1)
        self._update(-(found * advantages).sum() / found.count_nonzero())

    def sample(self, features: Tensor, ends: Ends, recipe: Recipe) -> tuple[Tensor, Tensor]:
        with torch.set_grad_enabled(recipe.train_encoder):
            encoded = plain_model.encode(self._model, features)
        state, step = plain_model.decoder(self._model, *encoded, recipe.dropout)
        words, _ = _start(len(features), features.device)
        going = torch.ones_like(words, dtype=torch.bool)
        tokens, found = [], []
        for position in range(self._max_length):
            logits, state = step(state, words)
            scores = (_ended(logits, ends, position) / recipe.temperature).log_softmax(1)
            words = scores.exp().multinomial(1).squeeze(1) * going
            tokens.append(words)
            found.append(scores.gather(1, words.unsqueeze(1)).squeeze(1) * going)
            if not (going := words != END).any():
                break
        return torch.stack(tokens, 1), torch.stack(found, 1)

    @torch.no_grad()
    def greedy(self, features: Tensor, ends: Ends) -> Tensor:
        state, step = plain_model.decoder(self._model, *plain_model.encode(self._model, features))
        words, written = _start(len(features), features.device)
        for position in range(self._max_length):
            logits, state = step(state, words)
            words = _penalised(_ended(logits, ends, position), written).argmax(1)
            written = torch.cat([written, words.unsqueeze(1)], 1)
            if (words == END).all():
                break
        return written

    @torch.no_grad()
    def beam_search(self, features: Tensor, ends: Ends, beam: int) -> Tensor:
        count, ends = len(features), None if ends is None else ends.repeat_interleave(beam)
        encoded = plain_model.encode(self._model, features.float().repeat_interleave(beam, 0))
        state, step = plain_model.decoder(self._model, *encoded)
        words, written = _start(count * beam, features.device)
        totals = torch.full((count, beam), -torch.inf, device=features.device)
        totals[:, 0] = 0
        first_rows = beam * torch.arange(count, device=features.device).unsqueeze(1)
        for position in range(self._max_length):
            logits, state = step(state, words)
            scores = _penalised(_ended(logits, ends, position).log_softmax(1), written)
            totals, chosen = (totals.view(-1, 1) + scores).view(count, -1).topk(beam)
            parents = (first_rows + chosen // scores.shape[1]).flatten()
            words = (chosen % scores.shape[1]).flatten()
            written = torch.cat([written[parents], words.unsqueeze(1)], 1)
            state = tuple(part[parents] for part in state)
            if (words == END).all():
                break
        return written[::beam]

    def _update(self, loss: Tensor) -> None:
        loss.backward()
        torch.nn.utils.clip_grad_value_(self._model.parameters(), 0.1)
        self._adam.step()
        self._adam.zero_grad()


def _start(rows: int, device: torch.device) -> tuple[Tensor, Tensor]:
    words = torch.full((rows,), END, device=device)
    return words, words.new_empty(rows, 0)


def _ended(logits: Tensor, ends: Ends, position: int) -> Tensor:
    return logits if ends is None else end_at(logits, ends.flatten() - position)


def _penalised(scores: Tensor, written: Tensor) -> Tensor:
    """Eq. 18, with the trigrams counted on the host."""
    for row, words in enumerate(written.tolist()):
        trigrams = zip(words, words[1:], words[2:], strict=False)
        counts = Counter(last for *start, last in trigrams if start == words[-2:] and last != END)
        for word, count in counts.items():
            scores[row, word] -= 1 - math.exp(-count)
    return scores
