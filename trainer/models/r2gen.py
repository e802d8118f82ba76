"""The memory-driven transformer of Chen et al.: what was written so far sets its decoder's norms.

Shapes: B studies, S slots, R = B * S, T new words per slot, M rows of the relational memory,
W width, H heads of size D.
"""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn

from rewardtune.trainer.models.interface import Dropout, Memory, State
from rewardtune.trainer.models.layers import drop
from rewardtune.trainer.models.linear import Apply, looped_linear
from rewardtune.trainer.models.transformer import DecoderBlock, Transformer, attend
from rewardtune.trainer.settings import PretrainSettings

ROWS = 3


class RelationalMemory(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.first = nn.Parameter(torch.eye(ROWS, width))
        self.query, self.pair = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.expand, self.contract = nn.Linear(width, width), nn.Linear(width, width)
        self.gates_by_word = nn.Linear(width, 2 * width)
        self.gates_by_row = nn.Linear(width, 2 * width, bias=False)

    def forward(self, apply: Apply, rows: Tensor, word: Tensor) -> Tensor:
        """The rows [R, M, W] after one more embedded word [R, 1, W]."""
        queries = apply(self.query, rows).unflatten(2, (self.heads, -1)).transpose(1, 2)
        pairs = apply(self.pair, torch.cat([rows, word], 1)).unflatten(2, (2, self.heads, -1))
        attended = rows + attend(queries, pairs.permute(0, 2, 3, 1, 4))
        candidate = attended + apply(self.contract, apply(self.expand, attended).relu())
        gates = apply(self.gates_by_word, word) + apply(self.gates_by_row, rows.tanh())
        keep, admit = gates.sigmoid().chunk(2, 2)
        return keep * rows + admit * candidate.tanh()


class ConditionalAffine(nn.Module):
    """The scale and shift of a layer norm, predicted from the relational memory."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden, self.predict = nn.Linear(ROWS * width, width), nn.Linear(width, 2 * width)

    def forward(self, apply: Apply, normed: Tensor, condition: Tensor) -> Tensor:
        scale, shift = apply(self.predict, apply(self.hidden, condition).relu()).chunk(2, 2)
        return normed * (1 + scale) + shift


class ConditionedBlock(nn.Module):
    def __init__(self, plain: DecoderBlock, width: int) -> None:
        super().__init__()
        self.attention, self.cross = plain.attention, plain.cross
        self.feed_forward = plain.feed_forward
        for sublayer in (self.attention, self.cross, self.feed_forward):
            sublayer.end.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.affines = nn.ModuleList(ConditionalAffine(width) for _ in range(3))

    def forward(
        self,
        apply: Apply,
        inputs: Tensor,
        memory: Tensor,
        cache: Tensor,
        dropout: Dropout,
        condition: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """As `DecoderBlock`, given each word's relational memory [B, S * T, M * W]."""
        first, second, third = self.affines
        words, pairs = self.attention(
            apply, inputs, cache.flatten(0, 1), dropout, causal=not cache.shape[4]
        )
        [seen] = self.cross(apply, first(apply, words, condition), memory, dropout)
        outputs = self.feed_forward(apply, second(apply, seen, condition), dropout)
        return third(apply, outputs, condition), pairs.unflatten(0, cache.shape[:2])


class R2Gen(Transformer):
    def __init__(
        self, settings: PretrainSettings, vocabulary: int, regions: int, channels: int
    ) -> None:
        super().__init__(settings, vocabulary, regions, channels)
        self.relational = RelationalMemory(settings.width, settings.heads)
        plain = cast(Iterable[DecoderBlock], self.decoder_blocks)
        self.decoder_blocks = nn.ModuleList(
            ConditionedBlock(block, settings.width) for block in plain
        )

    def initial_state(self, memory: Memory, slots: int) -> State:
        rows = self.relational.first.expand(len(memory[0]), slots, -1, -1)
        return *super().initial_state(memory, slots), rows

    def _decode(
        self, apply: Apply, memory: Memory, state: State, words: Tensor, dropout: Dropout
    ) -> tuple[Tensor, State]:
        embedded, rows, history = self._embed(state, words), state[-1].flatten(0, 1), []
        # The relational memory is recurrent, so known words still need this loop.
        per_word = apply if words.shape[2] == 1 else looped_linear()
        for word in embedded.flatten(0, 1).split(1, 1):
            history.append(rows := self.relational(per_word, rows, word))
        outputs, caches = drop(embedded.flatten(1, 2), dropout), []
        condition = torch.stack(history, 1).view(*outputs.shape[:2], -1)
        for block, pairs, earlier in zip(self.decoder_blocks, memory, state[:-1], strict=True):
            outputs, cache = block(apply, outputs, pairs, earlier, dropout, condition)
            caches.append(cache)
        return outputs, (*caches, rows.view_as(state[-1]))
