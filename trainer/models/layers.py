"""Standard layers in the forms that are fastest inside a loop over words."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from rewardtune.trainer.models.interface import Dropout

CELU_ALPHA = 1.3


def celu(inputs: Tensor) -> Tensor:
    if inputs.is_cpu and inputs.dtype == torch.float32:
        return _Celu.apply(inputs)  # type: ignore[no-any-return]
    return F.celu(inputs, CELU_ALPHA)


class _Celu(torch.autograd.Function):
    """On a CPU, torch's own spends fifteen times as long in `expm1` as this does in `exp`."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor) -> Tensor:
        slope = inputs.clamp(max=0).div_(CELU_ALPHA).exp_()
        ctx.save_for_backward(slope)
        return inputs.relu().add_(slope - 1, alpha=CELU_ALPHA)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        (slope,) = ctx.saved_tensors
        return gradient * slope  # type: ignore[no-any-return]


def lstm_cell(parts: Sequence[Tensor], cell: Tensor) -> tuple[Tensor, Tensor]:
    """The next hidden state and cell, from three gates and a candidate, or a maxout's two."""
    admit, keep, emit, *candidates = parts
    candidate = candidates[0].tanh() if len(candidates) == 1 else torch.maximum(*candidates)
    cell = torch.addcmul(keep.sigmoid() * cell, admit.sigmoid(), candidate)
    return emit.sigmoid() * cell.tanh(), cell


def zero_state(summary: Tensor, slots: int) -> Tensor:
    """[B, S, W] in fp32, for a summary [B, 1, W]."""
    return torch.zeros(len(summary), slots, summary.shape[2], device=summary.device)


def drop(inputs: Tensor, rate: Dropout) -> Tensor:
    """Dropout through uniform numbers, which a CPU draws faster than Bernoulli ones."""
    if not isinstance(rate, Tensor) and not rate:
        return inputs
    keep = torch.rand(inputs.shape, device=inputs.device).ge_(rate).div_(1 - rate)
    return inputs * keep.to(inputs.dtype)


def drop_channels(features: Tensor, rate: float) -> Tensor:
    """Drop channels of features [B, regions, channels], each in all of a study's regions."""
    return features * drop(torch.ones_like(features[:, :1]), rate) if rate else features
