"""The model of Xue et al., which writes each sentence from the image and the sentence before it.

It runs word by word like the others: a sentence is encoded as it is written, and its full stop
hands over to the next. Shapes: B studies, S slots, W width.
"""

import torch
from torch import Tensor, nn

from rewardtune.trainer.models.interface import Memory, State
from rewardtune.trainer.models.layers import lstm_cell, zero_state
from rewardtune.trainer.models.linear import Apply
from rewardtune.trainer.models.recurrent import AdditiveAttention, Attentive


class Mrma(Attentive):
    def add_layers(self, width: int) -> None:
        self.is_full_stop = nn.Buffer(torch.zeros(self.embed_words.num_embeddings))
        """For each word. Pretraining sets it from the vocabulary."""
        self.convolve = nn.Linear(3 * width, width)
        self.summarise = nn.Linear(width, width)
        self.attention = AdditiveAttention(width)
        self.lower, self.upper = nn.Linear(3 * width, 4 * width), nn.Linear(2 * width, 4 * width)

    def initial_state(self, memory: Memory, slots: int) -> State:
        """The first sentence sees the mean of the regions."""
        zeros = zero_state(memory[0], slots)
        return memory[0] + zeros, *(zeros,) * 7

    def at_word(self, apply: Apply, memory: Memory, state: State, words: Tensor) -> State:
        seen, pooled, earlier, last, *lstms = state
        word = self.embed_words(words)
        window = apply(self.convolve, torch.cat([earlier, last, word], 2)).relu()
        pooled = torch.maximum(pooled, window)
        sentence, zeros = apply(self.summarise, pooled).tanh(), torch.zeros_like(pooled)
        attended = self.attention(apply, sentence, *memory[1:])

        within = seen, pooled, last, word, *lstms
        after = attended, zeros, zeros, zeros, sentence, zeros, sentence, zeros
        ended = self.is_full_stop[words].unsqueeze(2) > 0.5  # A blend rounds even this.
        return tuple(torch.where(ended, *pair) for pair in zip(after, within, strict=True))

    def advance(
        self, apply: Apply, memory: Memory, state: State, word: Tensor
    ) -> tuple[Tensor, State]:
        *kept, lower, lower_cell, upper, upper_cell = state
        gates = apply(self.lower, torch.cat([word, kept[0], lower], 2))
        lower, lower_cell = lstm_cell(gates.chunk(4, 2), lower_cell)
        gates = apply(self.upper, torch.cat([lower, upper], 2))
        upper, upper_cell = lstm_cell(gates.chunk(4, 2), upper_cell)
        return upper, (*kept, lower, lower_cell, upper, upper_cell)
