"""The LSTM captioners that Xu et al. compare with. None of them encodes the regions further.

Shapes: B studies, S slots, N regions, W width.
"""

from abc import abstractmethod
from typing import ClassVar

import torch
from torch import Tensor, nn

from rewardtune.trainer.models.base import RegionModel
from rewardtune.trainer.models.interface import Dropout, Memory, State, Step
from rewardtune.trainer.models.layers import drop, lstm_cell, zero_state
from rewardtune.trainer.models.linear import Apply, linear, looped_linear
from rewardtune.trainer.settings import PretrainSettings


class AdditiveAttention(nn.Module):
    """A region's score is w . tanh(W region + U query)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        # Half the width, as in the top-down paper: this is the one tensor per word and region.
        self.key = nn.Linear(width, width // 2)
        self.query = nn.Linear(width, width // 2, bias=False)
        self.score = nn.Linear(width // 2, 1, bias=False)

    def forward(
        self,
        apply: Apply,
        hidden: Tensor,
        keys: Tensor,
        regions: Tensor,
        sentinel: tuple[Tensor, Tensor] | None = None,
    ) -> Tensor:
        """[B, S, W]. A sentinel is one more key and region, of which each slot has its own."""
        query = apply(self.query, hidden)
        scores = self.score((query.unsqueeze(2) + keys.unsqueeze(1)).tanh_()).squeeze(3)
        if sentinel is None:
            return scores.softmax(2) @ regions  # type: ignore[no-any-return]
        key, value = sentinel
        weights = torch.cat([scores, self.score((query + key).tanh_())], 2).softmax(2)
        return weights[..., :-1] @ regions + weights[..., -1:] * value


class Recurrent(RegionModel):
    lstms: ClassVar[int] = 1

    def __init__(
        self, settings: PretrainSettings, vocabulary: int, regions: int, channels: int
    ) -> None:
        super().__init__(settings, regions, channels)
        self.embed_words = nn.Embedding(vocabulary, settings.width)
        self.add_layers(settings.width)
        self.predict = nn.Linear(settings.width, vocabulary)

    @abstractmethod
    def add_layers(self, width: int) -> None: ...

    @abstractmethod
    def advance(
        self, apply: Apply, memory: Memory, state: State, word: Tensor
    ) -> tuple[Tensor, State]:
        """From the embedded word [B, S, W] to the outputs and the next state."""

    def at_word(self, apply: Apply, memory: Memory, state: State, words: Tensor) -> State:
        """What the previous words [B, S] do to the state before it advances."""
        return state

    def initial_state(self, memory: Memory, slots: int) -> State:
        return (zero_state(memory[0], slots),) * 2 * self.lstms

    def decoder(self) -> Step:
        apply = looped_linear()

        def step(
            memory: Memory, state: State, words: Tensor, dropout: Dropout
        ) -> tuple[Tensor, State]:
            word = drop(self.embed_words(words), dropout)
            state = self.at_word(apply, memory, state, words)
            outputs, state = self.advance(apply, memory, state, word)
            return drop(outputs, dropout), state

        return step


class NoAttention(Recurrent):
    """An LSTM that is given the mean of the regions with every word."""

    def add_layers(self, width: int) -> None:
        self.lstm = nn.Linear(3 * width, 4 * width)

    def encode_regions(self, regions: Tensor, dropout: float) -> Memory:
        return (regions.mean(1, keepdim=True),)

    def advance(
        self, apply: Apply, memory: Memory, state: State, word: Tensor
    ) -> tuple[Tensor, State]:
        (mean,), (hidden, cell) = memory, state
        inputs = torch.cat([word, mean.expand_as(word), hidden], 2)
        hidden, cell = lstm_cell(apply(self.lstm, inputs).chunk(4, 2), cell)
        return hidden, (hidden, cell)


class Attentive(Recurrent):
    attention: AdditiveAttention

    def encode_regions(self, regions: Tensor, dropout: float) -> Memory:
        return regions.mean(1, keepdim=True), linear(self.attention.key, regions), regions


class Att2In(Attentive):
    """Rennie et al.: what the last hidden state attends to enters the maxout candidate alone."""

    def add_layers(self, width: int) -> None:
        self.attention = AdditiveAttention(width)
        self.lstm = nn.Linear(2 * width, 5 * width)
        self.into_cell = nn.Linear(width, 2 * width, bias=False)

    def advance(
        self, apply: Apply, memory: Memory, state: State, word: Tensor
    ) -> tuple[Tensor, State]:
        hidden, cell = state
        seen = apply(self.into_cell, self.attention(apply, hidden, *memory[1:])).chunk(2, 2)
        *gates, first, second = apply(self.lstm, torch.cat([word, hidden], 2)).chunk(5, 2)
        hidden, cell = lstm_cell([*gates, first + seen[0], second + seen[1]], cell)
        return hidden, (hidden, cell)


class AdaAtt(Attentive):
    """Lu et al.: a sentinel, drawn from the cell, lets a word attend to no region."""

    lstm_parts: ClassVar[int] = 4

    def add_layers(self, width: int) -> None:
        self.attention = AdditiveAttention(width)
        # The first part is the sentinel's gate.
        self.lstm = nn.Linear(3 * width, (1 + self.lstm_parts) * width)
        self.sentinel_key = nn.Linear(width, width // 2)

    def advance(
        self, apply: Apply, memory: Memory, state: State, word: Tensor
    ) -> tuple[Tensor, State]:
        (mean, keys, regions), (hidden, cell) = memory, state
        inputs = torch.cat([word, mean.expand_as(word), hidden], 2)
        reveal, *parts = apply(self.lstm, inputs).chunk(1 + self.lstm_parts, 2)
        hidden, cell = lstm_cell(parts, cell)
        sentinel = reveal.sigmoid() * cell.tanh()
        key = apply(self.sentinel_key, sentinel)
        attended = self.attention(apply, hidden, keys, regions, (key, sentinel))
        return attended + hidden, (hidden, cell)


class AdaAttMaxout(AdaAtt):
    lstm_parts = 5


class TopDown(Attentive):
    """Anderson et al.: one LSTM decides where to look, and a second writes."""

    lstms = 2

    def add_layers(self, width: int) -> None:
        self.attention = AdditiveAttention(width)
        self.looking = nn.Linear(4 * width, 4 * width)
        self.writing = nn.Linear(3 * width, 4 * width)

    def advance(
        self, apply: Apply, memory: Memory, state: State, word: Tensor
    ) -> tuple[Tensor, State]:
        query, query_cell, hidden, cell = state
        inputs = torch.cat([hidden, memory[0].expand_as(word), word, query], 2)
        query, query_cell = lstm_cell(apply(self.looking, inputs).chunk(4, 2), query_cell)
        inputs = torch.cat([self.attention(apply, query, *memory[1:]), query, hidden], 2)
        hidden, cell = lstm_cell(apply(self.writing, inputs).chunk(4, 2), cell)
        return hidden, (query, query_cell, hidden, cell)
