"""Synthetic work of the paper's size, the same for both sides of a benchmark.

An untrained model never ends a report by itself, so each report is given a length, drawn like those
of IU X-Ray, at which it must end.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from rewardtune.trainer.data.text import END
from rewardtune.trainer.hardware import seeded
from rewardtune.trainer.metrics.scorer import Scorer
from rewardtune.trainer.models.interface import Dropout, Memory, Predictor, State, Step
from rewardtune.trainer.models.m_linear import MLinear
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.settings import Precision
from tests.trainer.metrics.samples import SENTENCES

VOCABULARY = 776
PAPER = PRESETS["paper"]
_CHANNELS = 4096
_MEDIAN_LENGTH, _LENGTH_LOG_SD = 36, 0.36
_CERTAIN = 25.0


def end_at(logits: Tensor, words_left: Tensor) -> Tensor:
    logits[..., END] += torch.where(words_left > 0, -_CERTAIN, _CERTAIN)
    return logits


class PrescribedLengths(MLinear):
    """Carries each report's count of words left in its state, and beside its outputs."""

    ends: Tensor
    """[B, S], where S is at least the slots that decoding asks for."""

    def initial_state(self, memory: Memory, slots: int) -> State:
        return *super().initial_state(memory, slots), self.ends[:, :slots, None]

    def decoder(self) -> Step:
        plain_step = super().decoder()

        def step(
            memory: Memory, state: State, words: Tensor, dropout: Dropout
        ) -> tuple[Tensor, State]:
            outputs, following = plain_step(memory, state[:-1], words, dropout)
            return torch.cat([outputs, state[-1].to(outputs)], 2), (*following, state[-1] - 1)

        return step

    def predictor(self, temperature: float = 1.0) -> Predictor:
        predict = super().predictor(temperature)

        def predict_with_ends(outputs: Tensor) -> Tensor:
            logits = predict(outputs[..., :-1])
            # Outside autograd, which would copy all logits' gradients for this.
            end_at(logits.data, outputs[..., -1])
            return logits

        return predict_with_ends


class Workload:
    def __init__(self, studies: int, device: torch.device) -> None:
        self.device = device
        self._random = np.random.default_rng(0)
        real = sorted({word for sentence in SENTENCES for word in sentence.split()})
        self.words = ["<end>", *real, *(f"word{i}" for i in range(VOCABULARY - 1 - len(real)))]

        self.studies = torch.arange(studies)
        shape = studies, PAPER.data.regions**2, _CHANNELS
        self.features = torch.from_numpy(self._random.standard_normal(shape)).half().to(device)
        lengths = self.lengths(1).cpu()
        targets = torch.from_numpy(
            self._random.integers(1, VOCABULARY, (studies, lengths.max() + 1))
        )
        self.targets = (targets * (torch.arange(targets.shape[1]) < lengths)).to(device)
        self.references = self.text(self.targets)
        self.scorer = Scorer(self.words, self.references)

    def lengths(self, slots: int) -> Tensor:
        """Fresh ones [B, S] at each call."""
        drawn = self._random.lognormal(
            np.log(_MEDIAN_LENGTH), _LENGTH_LOG_SD, (len(self.studies), slots)
        )
        longest = PAPER.pretraining.max_length - 1
        return torch.from_numpy(drawn).round().long().clamp(max=longest).to(self.device)

    def model(self, precision: Precision, kind: type[MLinear] = MLinear) -> MLinear:
        settings = replace(PAPER.pretraining, precision=precision)
        with seeded(0, self.device):
            model = kind(settings, VOCABULARY, self.features.shape[1], _CHANNELS)
        return model.to(self.device)

    def text(self, tokens: Tensor) -> list[str]:
        return [" ".join(self.words[t] for t in row if t != END) for row in tokens.tolist()]
