"""The m-linear encoder and LSTM decoder of Xu et al. (Eq. 1-17), and its x-linear parent.

Shapes: B studies, S slots, N regions, W width, H heads of size D, M = D / 2.
`tests/trainer/plain_model.py` is the same model, equation by equation.
"""

from collections.abc import Callable
from functools import cache
from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rewardtune.trainer.models.base import RegionModel
from rewardtune.trainer.models.interface import Dropout, Memory, State, Step
from rewardtune.trainer.models.layers import celu, drop, lstm_cell, zero_state
from rewardtune.trainer.models.linear import linear, looped
from rewardtune.trainer.settings import PretrainSettings

Attend = Callable[[Tensor, Memory], Tensor]
"""From `query.linear`'s [B, S, 2W] to the attended features [B, S, W]."""

Combine = Callable[[Tensor, Tensor, Memory], Tensor]
"""From what spatial attention found and the channels' gate, both [B, H, S, D], to one such."""


class PairProjection(nn.Module):
    """The key side and the value side of Eq. 1-2 in one product: linear, CELU, norm per head."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, 2 * width)
        self.scale = nn.Parameter(torch.ones(2, heads, width // heads))
        self.shift = nn.Parameter(torch.zeros(2, heads, width // heads))

    def finish(self, projected: Tensor) -> tuple[Tensor, ...]:
        """From the linear layer's [B, X, 2W] to both sides, each [B, H, X, D]."""
        rows, groups = celu(projected).flatten(0, 1), self.scale.shape[:2].numel()
        normed = F.group_norm(rows, groups, self.scale.flatten(), self.shift.flatten())
        sides = normed.to(projected.dtype).view(*projected.shape[:2], *self.scale.shape)
        return sides.permute(2, 0, 3, 1, 4).contiguous().unbind()


class XLinearAttention(nn.Module):
    """Eq. 1-8, without ever forming the product of a query with each region."""

    def __init__(self, width: int, heads: int, regions: int) -> None:
        super().__init__()
        size = width // heads
        self.query = PairProjection(width, heads)
        self.region = PairProjection(width, heads)
        self.joint = nn.Linear(size, size // 2)
        self.spatial = nn.Linear(size // 2, 1, bias=False)  # a softmax ignores a bias
        self.excite = nn.Linear(size // 2, size)

    def remember(self, regions: Tensor) -> Memory:
        """All that does not depend on the query: keys and values."""
        return self.region.finish(linear(self.region.linear, regions))

    def combiner(self) -> Combine:
        """Pan et al. gate the channels of what spatial attention found."""
        return lambda spatial, gate, _memory: spatial * gate

    def attender(self) -> Attend:
        """Prepared for one pass."""
        combine, score = self.combiner(), self.spatial.weight[0]
        # Repeated, so that the sum runs along whole rows rather than M values at a time.
        bias_for = cache(self.joint.bias.repeat)

        def attend(projected_query: Tensor, memory: Memory) -> Tensor:
            keys, values = memory[:2]
            query_key, query_value = self.query.finish(projected_query)
            count, heads, slots, size = query_key.shape

            # Eq. 1 and 3: W (k * q) = (W * q) k.
            folded = query_key.view(-1, slots, 1, size) * self.joint.weight.to(keys.dtype)
            joint = torch.baddbmm(bias_for(slots), keys.flatten(0, 1), folded.flatten(1, 2).mT)
            joint = joint.relu_().view(count, heads, -1, slots, size // 2)  # [B, H, N, S, M]

            spatial = _weighted_sums((joint @ score).mT.softmax(3), values)
            gate = self.excite(joint.sum(2) / keys.shape[2]).sigmoid()
            return (combine(spatial, gate, memory) * query_value).transpose(1, 2).flatten(2)

        return attend


def _weighted_sums(weights: Tensor, values: Tensor) -> Tensor:
    """[B, H, S, D]. For one slot, torch's batched product takes four times as long."""
    return (weights.mT * values).sum(2, keepdim=True) if weights.shape[2] == 1 else weights @ values


class MLinearAttention(XLinearAttention):
    """Eq. 9: channel attention runs beside spatial attention, over its own pool of the regions."""

    def __init__(self, width: int, heads: int, regions: int) -> None:
        super().__init__(width, heads, regions)
        self.pool = nn.Linear(regions, 1)
        self.merge = nn.Linear(2 * width // heads, width // heads)

    def remember(self, regions: Tensor) -> Memory:
        keys, values = super().remember(regions)
        # Spatial weights sum to 1, so their half of the merge, and all biases, go into the values.
        of_channel, of_spatial = self.merge.weight.chunk(2, 1)
        bias = self.merge.bias + self.pool.bias * of_channel.sum(1)
        return keys, F.linear(values, of_spatial, bias), self.pool.weight @ values

    def combiner(self) -> Combine:
        of_channel = self.merge.weight.chunk(2, 1)[0].mT.contiguous()
        # The gate is the same for every region, so it commutes with the pool.
        return lambda spatial, gate, memory: spatial + (gate * memory[2]) @ of_channel


class EncoderBlock(nn.Module):
    def __init__(self, width: int, attention: XLinearAttention) -> None:
        super().__init__()
        self.attention = attention
        self.update_from_query = nn.Linear(width, width, bias=False)
        self.update_from_region = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, query: Tensor, regions: Tensor, dropout: float) -> tuple[Tensor, Tensor]:
        """Eq. 10-12 on a query [B, 1, W] and regions [B, N, W]."""
        memory = self.attention.remember(regions)
        projected = linear(self.attention.query.linear, query)
        query = drop(self.attention.attender()(projected, memory), dropout)
        update = linear(self.update_from_query, query) + linear(self.update_from_region, regions)
        return query, self.norm(drop(update.relu_(), dropout) + regions)


class MLinear(RegionModel):
    attention_kind: ClassVar[type[XLinearAttention]] = MLinearAttention

    def __init__(
        self, settings: PretrainSettings, vocabulary: int, regions: int, channels: int
    ) -> None:
        super().__init__(settings, regions, channels)
        width, heads, blocks = settings.width, settings.heads, settings.encoder_blocks
        self.blocks = nn.ModuleList(
            EncoderBlock(width, self.attention_kind(width, heads, regions)) for _ in range(blocks)
        )
        self.summarise = nn.Linear((blocks + 1) * width, width)
        self.summary_norm = nn.LayerNorm(width)

        self.embed_words = nn.Embedding(vocabulary, width)
        self.lstm = nn.Linear(3 * width, 4 * width)
        self.attention = self.attention_kind(width, heads, regions)
        self.fuse = nn.Linear(2 * width, width)
        self.fuse_norm = nn.LayerNorm(width)
        self.gate = nn.Linear(2 * width, 2 * width)
        self.predict = nn.Linear(width, vocabulary)

    def encode_regions(self, regions: Tensor, dropout: float) -> Memory:
        queries = [regions.mean(1, keepdim=True)]
        for block in self.blocks:
            query, regions = block(queries[-1], regions, dropout)
            queries.append(query)
        summary = self.summary_norm(linear(self.summarise, torch.cat(queries, 2)))  # Eq. 13
        return summary, *self.attention.remember(regions)

    def initial_state(self, memory: Memory, slots: int) -> State:
        return (zero_state(memory[0], slots),) * 3

    def decoder(self) -> Step:
        lstm, query, fuse, gate = (
            looped(layer.weight, layer.bias)
            for layer in (self.lstm, self.attention.query.linear, self.fuse, self.gate)
        )
        attend = self.attention.attender()

        def step(
            memory: Memory, state: State, words: Tensor, dropout: Dropout
        ) -> tuple[Tensor, State]:
            hidden, cell, context = state
            embedded = drop(self.embed_words(words), dropout)
            gates = lstm(torch.cat([embedded, memory[0] + context, hidden], 2))  # Eq. 14
            hidden, cell = lstm_cell(gates.chunk(4, 2), cell)

            attended = attend(query(hidden), memory[1:])  # Eq. 15
            fused = self.fuse_norm(fuse(torch.cat([hidden, attended], 2)))
            context = drop(F.glu(gate(torch.cat([fused, hidden], 2))), dropout)  # Eq. 16
            return context, (hidden, cell, context)

        return step


class XLinear(MLinear):
    attention_kind = XLinearAttention
