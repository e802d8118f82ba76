"""Matrix products through oneDNN, and the only use of torch's private parts.

In fp32, `F.linear` goes to MKL: on AMD's CPUs, under half of oneDNN's speed. Where torch lacks
these operations, `F.linear` runs all the same.
"""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

_OPERATIONS = ("_linear_pointwise", "_reorder_linear_weight", "_is_mkldnn_bf16_supported")
# oneDNN lays a weight out for a number of rows, and the layout serves any other.
_USUAL_ROWS = 64


@cache
def is_available() -> bool:
    has_operations = all(hasattr(torch.ops.mkldnn, name) for name in _OPERATIONS)
    return has_operations and torch.backends.mkldnn.is_available()


def has_bf16() -> bool:
    return is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def packed(weight: Tensor) -> Tensor:
    """For `product` alone. Unpacked, a weight would be laid out afresh by every product."""
    if weight.is_cpu and (is_available() if weight.dtype == torch.float32 else has_bf16()):
        return torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)  # type: ignore[no-any-return]
    return weight


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`, without a gradient."""
    if weight.is_mkldnn or (weight.dtype == torch.float32 and weight.is_cpu and is_available()):
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")  # type: ignore[no-any-return]
    return F.linear(inputs, weight, bias)
