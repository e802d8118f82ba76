"""The usual way to train and validate: the plain model in fp32, one report a row.

It is a fair rival: keys and values are projected once per pass, and every loop stops as soon as its
last report has ended. `ends` are the lengths that `benchmarks.workload` prescribes.
"""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from benchmarks.workload import end_at
from rewardtune.trainer.data.text import END
from rewardtune.trainer.models.interface import ReportModel
from rewardtune.trainer.settings import Recipe
from tests.trainer import plain_model

Reward = Callable[[Tensor], np.ndarray]
"""From tokens [R, T], in study order, to one weighted reward each."""


class UsualTrainer:
    def __init__(self, model: ReportModel) -> None:
        self._model, self._max_length = model, model.settings.max_length
        self._adam = torch.optim.Adam(model.parameters(), 1e-5, betas=(0.9, 0.98))

    def pretraining_step(self, features: Tensor, targets: Tensor) -> None:
        dropout = self._model.settings.dropout
        found = plain_model.log_probabilities(self._model, features.float(), targets, dropout)
        self._update(-found.sum() / found.count_nonzero())

    def scst_step(self, features: Tensor, ends: Tensor, recipe: Recipe, reward: Reward) -> None:
        repeated = features.float().repeat_interleave(recipe.samples, 0)
        tokens, found = self.sample(repeated, ends[:, : recipe.samples].flatten(), recipe)
        rewards = reward(tokens).reshape(len(features), recipe.samples)
        if recipe.baseline == "other-samples":
            baseline = (rewards.sum(1, keepdims=True) - rewards) / (recipe.samples - 1)
        else:
            baseline = reward(self.greedy(features.float(), ends[:, -1]))[:, None]
        advantages = torch.from_numpy(rewards - baseline).to(found).view(-1, 1)
        self._update(-(found * advantages).sum() / found.count_nonzero())

    def sample(self, features: Tensor, ends: Tensor, recipe: Recipe) -> tuple[Tensor, Tensor]:
        with torch.set_grad_enabled(recipe.train_encoder):
            encoded = plain_model.encode(self._model, features)
        state, step = plain_model.decoder(self._model, *encoded, recipe.dropout)
        words, going = torch.full_like(ends, END), torch.ones_like(ends, dtype=torch.bool)
        tokens, found = [], []
        for position in range(self._max_length):
            logits, state = step(state, words)
            scores = (end_at(logits, ends - position) / recipe.temperature).log_softmax(1)
            words = scores.exp().multinomial(1).squeeze(1) * going
            tokens.append(words)
            found.append(scores.gather(1, words.unsqueeze(1)).squeeze(1) * going)
            if not (going := words != END).any():
                break
        return torch.stack(tokens, 1), torch.stack(found, 1)

    @torch.no_grad()
    def greedy(self, features: Tensor, ends: Tensor) -> Tensor:
        state, step = plain_model.decoder(self._model, *plain_model.encode(self._model, features))
        words, written = torch.full_like(ends, END), ends.new_empty(len(ends), 0)
        for position in range(self._max_length):
            logits, state = step(state, words)
            words = _penalised(end_at(logits, ends - position), written).argmax(1)
            written = torch.cat([written, words.unsqueeze(1)], 1)
            if (words == END).all():
                break
        return written

    @torch.no_grad()
    def beam_search(self, features: Tensor, ends: Tensor, beam: int) -> Tensor:
        count, ends = len(features), ends.repeat_interleave(beam)
        encoded = plain_model.encode(self._model, features.float().repeat_interleave(beam, 0))
        state, step = plain_model.decoder(self._model, *encoded)
        words, written = torch.full_like(ends, END), ends.new_empty(len(ends), 0)
        totals = torch.full((count, beam), -torch.inf, device=ends.device)
        totals[:, 0] = 0
        first_rows = beam * torch.arange(count, device=ends.device).unsqueeze(1)
        for position in range(self._max_length):
            logits, state = step(state, words)
            scores = _penalised(end_at(logits, ends - position).log_softmax(1), written)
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


def _penalised(scores: Tensor, written: Tensor) -> Tensor:
    """Eq. 18, with the trigrams counted on the host."""
    for row, words in enumerate(written.tolist()):
        trigrams = zip(words, words[1:], words[2:], strict=False)
        counts = Counter(last for *start, last in trigrams if start == words[-2:] and last != END)
        for word, count in counts.items():
            scores[row, word] -= 1 - math.exp(-count)
    return scores
