"""Linear layers, which are most of a model's arithmetic, in their fastest forms."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rewardtune.trainer.hardware import compute_dtype
from rewardtune.trainer.models.onednn import packed, product

Tape = list[tuple[Tensor, Tensor]]
"""Each use's inputs and output gradients."""

Apply = Callable[[nn.Linear, Tensor], Tensor]
"""`linear`, or what `looped_linear` returns."""

_ROWS_PER_BLOCK = 128
# For a smaller weight, a call through Python and oneDNN costs more than it saves.
_FEWEST_DEFERRED = 2**18


def looped(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    """A layer, prepared for one pass, in which a loop may apply it once per word."""
    if weight.is_cpu and weight.numel() < _FEWEST_DEFERRED:
        return partial(F.linear, weight=weight, bias=bias)
    return _Deferred(weight, bias, looped=True)


class _Deferred:
    """A layer whose weight gradient is formed once.

    Autograd would form a weight-sized gradient at every word. This keeps each word's input and
    output gradient instead, and multiplies them once, after the last.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, looped: bool) -> None:
        dtype = compute_dtype(weight.device)
        cast_bias = None if bias is None else bias.detach().to(dtype)
        self._weights = _Weights(weight.detach().to(dtype), cast_bias, looped)
        self._tape: Tape = []
        self._anchor = _WeightGradient.apply(weight, bias, self._tape)

    def __call__(self, inputs: Tensor) -> Tensor:
        # oneDNN is a hundred times slower on a tensor with gaps.
        inputs = inputs.to(self._weights.plain.dtype).contiguous()
        if not torch.is_grad_enabled():
            return product(inputs, self._weights.forward, self._weights.bias)
        return _Use.apply(inputs, self._anchor, self._weights, self._tape)  # type: ignore[no-any-return]


def linear(layer: nn.Linear, inputs: Tensor) -> Tensor:
    """For a layer that a pass applies once."""
    return _Deferred(layer.weight, layer.bias, looped=False)(inputs)


def looped_linear() -> Apply:
    """For the layers of one pass over words: each is prepared at its first use."""
    prepared = cache(lambda layer: looped(layer.weight, layer.bias))
    return lambda layer, inputs: prepared(layer)(inputs)


def join_rows(parts: Sequence[Tensor]) -> Tensor:
    """The parts, and zero rows to fill a block: oneDNN compiles and keeps code for each shape."""
    missing = -sum(map(len, parts)) % _ROWS_PER_BLOCK
    return torch.cat([*parts, parts[0].new_zeros(missing, parts[0].shape[1])])


class _Weights:
    def __init__(self, plain: Tensor, bias: Tensor | None, looped: bool) -> None:
        self.plain, self.bias = plain, bias
        self._looped = looped

    @cached_property
    def forward(self) -> Tensor:
        return packed(self.plain) if self._looped else self.plain

    @cached_property
    def backward(self) -> Tensor:
        return packed(self.plain.t()) if self._looped else self.plain.t()


class _Use(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, _anchor: Tensor, weights: _Weights, tape: Tape) -> Tensor:
        ctx.save_for_backward(inputs)
        ctx.weights, ctx.tape = weights, tape
        return product(inputs, weights.forward, weights.bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (inputs,), gradient = ctx.saved_tensors, gradient.contiguous()
        ctx.tape.append((inputs.flatten(0, -2), gradient.flatten(0, -2)))
        wanted = ctx.needs_input_grad[0]
        return product(gradient, ctx.weights.backward) if wanted else None, None, None, None


class _WeightGradient(torch.autograd.Function):
    """Every `_Use` takes this one's output, so autograd runs its backward after theirs."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor | None, tape: Tape) -> Tensor:
        ctx.tape, ctx.has_bias = tape, bias is not None
        return weight.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, gradients = (
            join_rows(column) if len(column) > 1 else column[0]
            for column in zip(*ctx.tape, strict=True)
        )
        ctx.tape.clear()
        bias = gradients.sum(0) if ctx.has_bias else None
        return product(gradients.t(), inputs.t()), bias, None
