"""The transformer of Vaswani et al., and the Meshed-Memory Transformer of Cornia et al.

Shapes: B studies, S slots, T new words per slot, N regions, W width, H heads of size D, and
L encoder outputs that the decoder reads. The decoder's activations are [B, S * T, W].
"""

import math
from collections.abc import Iterable
from typing import ClassVar, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rewardtune.trainer.models.base import RegionModel
from rewardtune.trainer.models.interface import Dropout, Memory, ParallelModel, State, Step
from rewardtune.trainer.models.layers import drop
from rewardtune.trainer.models.linear import Apply, linear, looped_linear
from rewardtune.trainer.settings import PretrainSettings

_FEED_FORWARD_FACTOR = 4


def attend(queries: Tensor, pairs: Tensor, causal: bool = False) -> Tensor:
    """From queries [R, H, X, D], and keys and values [R, 2, H, Y, D], to [R, X, W]."""
    keys, values = pairs.unbind(1)
    found = F.scaled_dot_product_attention(queries, keys, values, is_causal=causal)
    return found.transpose(1, 2).flatten(2)


class Residual(nn.Module):
    """How every sublayer ends: a projection, dropout, the skip connection and a norm."""

    def __init__(self, inner: int, width: int) -> None:
        super().__init__()
        self.project, self.norm = nn.Linear(inner, width), nn.LayerNorm(width)

    def forward(self, apply: Apply, skipped: Tensor, inner: Tensor, dropout: Dropout) -> Tensor:
        return self.norm(skipped + drop(apply(self.project, inner), dropout))  # type: ignore[no-any-return]


class FeedForward(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.expand = nn.Linear(width, _FEED_FORWARD_FACTOR * width)
        self.end = Residual(_FEED_FORWARD_FACTOR * width, width)

    def forward(self, apply: Apply, inputs: Tensor, dropout: Dropout) -> Tensor:
        return self.end(apply, inputs, apply(self.expand, inputs).relu(), dropout)  # type: ignore[no-any-return]


class SelfAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, 3 * width)
        self.end = Residual(width, width)

    def forward(
        self,
        apply: Apply,
        inputs: Tensor,
        earlier: Tensor,
        dropout: Dropout,
        causal: bool = False,
    ) -> tuple[Tensor, Tensor]:
        """Each of R sequences attends to itself and to `earlier` keys and values [R, 2, H, X, D].

        Returns those extended by the sequence's own. With `causal`, X must be 0.
        """
        sequences, _, heads, _, size = earlier.shape
        parts = apply(self.project, inputs).view(sequences, -1, 3, heads, size)
        queries, own = parts.permute(0, 2, 3, 1, 4).split([1, 2], 1)
        pairs = torch.cat([earlier.to(own.dtype), own], 3)
        found = attend(queries.squeeze(1), pairs, causal)
        return self.end(apply, inputs, found.reshape(inputs.shape), dropout), pairs


class CrossAttention(nn.Module):
    """One attention, run over each encoder output that it is given."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.pair = nn.Linear(width, 2 * width)
        self.end = Residual(width, width)

    def remember(self, levels: Tensor) -> Tensor:
        """From encoder outputs [B, L, N, W] to their keys and values [B, 2, L, H, N, D]."""
        pairs: Tensor = linear(self.pair, levels).unflatten(3, (2, self.heads, -1))
        return pairs.permute(0, 3, 1, 4, 2, 5).contiguous()

    def forward(
        self, apply: Apply, inputs: Tensor, pairs: Tensor, dropout: Dropout
    ) -> list[Tensor]:
        queries = apply(self.query, inputs).unflatten(2, (self.heads, -1)).transpose(1, 2)
        return [self.end(apply, inputs, attend(queries, each), dropout) for each in pairs.unbind(2)]


class EncoderBlock(nn.Module):
    def __init__(self, width: int, heads: int, memory_slots: int) -> None:
        super().__init__()
        self.attention = SelfAttention(width)
        self.feed_forward = FeedForward(width)
        slots = torch.randn(2, heads, memory_slots, width // heads)
        # An empty parameter would have no gradient.
        self.slots = nn.Parameter(slots) if memory_slots else nn.Buffer(slots, persistent=False)

    def forward(self, regions: Tensor, dropout: float) -> Tensor:
        learned = self.slots.expand(len(regions), *self.slots.shape)
        attended, _ = self.attention(linear, regions, learned, dropout)
        return self.feed_forward(linear, attended, dropout)  # type: ignore[no-any-return]


class DecoderBlock(nn.Module):
    def __init__(self, width: int, heads: int, gates: int) -> None:
        super().__init__()
        self.attention = SelfAttention(width)
        self.cross = CrossAttention(width, heads)
        self.gates = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(gates))
        self.feed_forward = FeedForward(width)

    def forward(
        self, apply: Apply, inputs: Tensor, memory: Tensor, cache: Tensor, dropout: Dropout
    ) -> tuple[Tensor, Tensor]:
        """`cache` is [B, S, 2, H, words so far, D]. Either it is empty, or T is 1."""
        words, pairs = self.attention(
            apply, inputs, cache.flatten(0, 1), dropout, causal=not cache.shape[4]
        )
        seen = self.cross(apply, words, memory, dropout)
        if self.gates:
            gates = cast(Iterable[nn.Linear], self.gates)
            seen = [
                apply(gate, torch.cat([words, level], 2)).sigmoid() * level / math.sqrt(len(seen))
                for gate, level in zip(gates, seen, strict=True)
            ]
        outputs = self.feed_forward(apply, sum(seen[1:], seen[0]), dropout)
        return outputs, pairs.unflatten(0, cache.shape[:2])


class Transformer(RegionModel, ParallelModel):
    memory_slots: ClassVar[int] = 0
    """Learned keys and values that each encoder block adds to those of the regions."""
    meshed: ClassVar[bool] = False
    """Whether the decoder reads every encoder block, each through a gate, or only the last."""

    def __init__(
        self, settings: PretrainSettings, vocabulary: int, regions: int, channels: int
    ) -> None:
        super().__init__(settings, regions, channels)
        width, heads, depth = settings.width, settings.heads, settings.encoder_blocks
        self.encoder_blocks = nn.ModuleList(
            EncoderBlock(width, heads, self.memory_slots) for _ in range(depth)
        )
        self.embed_words = nn.Embedding(vocabulary, width)
        self.decoder_blocks = nn.ModuleList(
            DecoderBlock(width, heads, depth if self.meshed else 0)
            for _ in range(settings.decoder_blocks)
        )
        self.predict = nn.Linear(width, vocabulary)

    def encode_regions(self, regions: Tensor, dropout: float) -> Memory:
        outputs = [regions]
        for block in self.encoder_blocks:
            outputs.append(block(outputs[-1], dropout))
        levels = torch.stack(outputs[1:] if self.meshed else outputs[-1:], 1)
        blocks = cast(Iterable[DecoderBlock], self.decoder_blocks)
        return tuple(block.cross.remember(levels) for block in blocks)

    def initial_state(self, memory: Memory, slots: int) -> State:
        studies, heads, size = len(memory[0]), self.settings.heads, memory[0].shape[-1]
        return (memory[0].new_empty(studies, slots, 2, heads, 0, size),) * len(memory)

    def decoder(self) -> Step:
        apply = looped_linear()

        def step(
            memory: Memory, state: State, words: Tensor, dropout: Dropout
        ) -> tuple[Tensor, State]:
            return self._decode(apply, memory, state, words.unsqueeze(2), dropout)

        return step

    def outputs_along(self, memory: Memory, words: Tensor, dropout: float) -> Tensor:
        state = self.initial_state(memory, words.shape[1])
        return self._decode(linear, memory, state, words, dropout)[0].view(*words.shape, -1)

    def _decode(
        self, apply: Apply, memory: Memory, state: State, words: Tensor, dropout: Dropout
    ) -> tuple[Tensor, State]:
        outputs, caches = drop(self._embed(state, words).flatten(1, 2), dropout), []
        for block, pairs, earlier in zip(self.decoder_blocks, memory, state, strict=True):
            outputs, cache = block(apply, outputs, pairs, earlier, dropout)
            caches.append(cache)
        return outputs, tuple(caches)

    def _embed(self, state: State, words: Tensor) -> Tensor:
        """[B, S, T, W], for the words that follow those in the cache."""
        first = state[0].shape[4]
        positions = torch.arange(first, first + words.shape[2], device=words.device)
        embedded: Tensor = self.embed_words(words)
        return embedded + sinusoids(positions, self.settings.width)


class MeshedMemory(Transformer):
    memory_slots = 40
    meshed = True


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """[T, W]"""
    rates = 10_000 ** (torch.arange(0, width, 2, device=positions.device) / -width)
    angles = positions.unsqueeze(1) * rates
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)
