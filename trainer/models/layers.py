"""Standard layers in the forms that are fastest inside a loop over words."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from trainer.hardware import compute_dtype

CELU_ALPHA = 1.3


class LoopLinear:
    """A linear layer that is applied once per word, for one pass.

    Autograd would form a weight-sized gradient at every word. This keeps each word's input and
    output gradient instead, and multiplies them once, after the last.
    """

    def __init__(self, layer: nn.Linear) -> None:
        dtype = compute_dtype(layer.weight.device)
        self._weight = layer.weight.detach().to(dtype)
        self._bias = layer.bias.detach().to(dtype)
        self._tape: list[tuple[Tensor, Tensor]] = []
        self._anchor = _WeightGradient.apply(layer.weight, layer.bias, self._tape)

    def __call__(self, inputs: Tensor) -> Tensor:
        if not self._anchor.requires_grad:
            return F.linear(inputs, self._weight, self._bias)
        return _Product.apply(inputs, self._anchor, self._weight, self._bias, self._tape)  # type: ignore[no-any-return]


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        inputs: Tensor,
        _anchor: Tensor,
        weight: Tensor,
        bias: Tensor,
        tape: list[tuple[Tensor, Tensor]],
    ) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        ctx.tape = tape
        return F.linear(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = ctx.saved_tensors
        ctx.tape.append((inputs.flatten(0, -2), gradient.flatten(0, -2)))
        return gradient @ weight, None, None, None, None


class _WeightGradient(torch.autograd.Function):
    """Every `_Product` takes this one's output, so autograd runs its backward after theirs."""

    @staticmethod
    def forward(
        ctx: Any, weight: Tensor, _bias: Tensor, tape: list[tuple[Tensor, Tensor]]
    ) -> Tensor:
        ctx.tape = tape
        return weight.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _gradient: Tensor) -> tuple[Tensor | None, ...]:
        rows, gradients = (torch.cat(column) for column in zip(*ctx.tape, strict=True))
        ctx.tape.clear()
        return gradients.t() @ rows.to(gradients.dtype), gradients.sum(0), None


class _Celu(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor) -> Tensor:
        slope = inputs.clamp(max=0).div_(CELU_ALPHA).exp_()
        ctx.save_for_backward(slope)
        return inputs.relu().add_(slope - 1, alpha=CELU_ALPHA)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        (slope,) = ctx.saved_tensors
        return gradient * slope  # type: ignore[no-any-return]


def celu(inputs: Tensor) -> Tensor:
    """CELU through `exp`, which on a CPU is many times faster than torch's `expm1` kernel."""
    return _Celu.apply(inputs)  # type: ignore[no-any-return]


def drop(inputs: Tensor, rate: float) -> Tensor:
    """Dropout through uniform numbers, which a CPU draws faster than Bernoulli ones."""
    if not rate:
        return inputs
    keep = torch.rand(inputs.shape, device=inputs.device).ge_(rate).div_(1 - rate)
    return inputs * keep.to(inputs.dtype)
