"""A fitted reader, which predicts from an image what each report of a pool would earn.

Shapes: N training studies, B studies, P pool reports, K rewards, L landmarks, H hint values,
D flattened features.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import torch.nn.functional as F
from torch import Tensor

from rewardtune.trainer.models.hint import flatten
from rewardtune.trainer.storage.tensor_file import read_tensors, write_tensors


@dataclass(frozen=True)
class Reader:
    pool: list[str]
    rewards: list[str]
    ridge: float
    projection: Tensor
    """[D, H]: from flattened features to a hint."""
    training_hints: Tensor
    """[N, H], none of which has seen its own study's report, as a new study's has not."""
    effects: Tensor
    """[1 + H, P, K]: each pool report's mean rewards, then their slopes along the hint."""
    spreads: Tensor
    """[K]: each reward's SD among the pool's reports, for one study."""
    landmarks: Tensor
    """[L]: numbers of training studies."""
    smoothing: Tensor
    """[1 + H, L]: from any report's rewards against the landmarks, to its effects."""

    @classmethod
    def load(cls, file: Path) -> Self:
        header, tensors = read_tensors(file)
        return cls(**(header | tensors))

    def save(self, file: Path) -> None:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        tensors = {name: v.contiguous() for name, v in values.items() if isinstance(v, Tensor)}
        write_tensors(file, {name: v for name, v in values.items() if name not in tensors}, tensors)

    def hints(self, features: Tensor) -> Tensor:
        """[B, H], for studies that it was not fitted on."""
        return flatten(features.cpu()) @ self.projection

    def merits(self, hints: Tensor, weights: Tensor) -> Tensor:
        """[B, P]: the predicted sum of rewards, each over its spread, under weights [B, K]."""
        pairs = with_intercept(hints).unsqueeze(2) * (weights / self.spreads).unsqueeze(1)
        return pairs.flatten(1) @ self.effects.mT.flatten(0, 1)


def with_intercept(hints: Tensor) -> Tensor:
    return F.pad(hints, (1, 0), value=1)
