"""The combinations of weights and params that a search may try."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rewardtune.search_service.strategies.ratios import count_ratios, scales_between
from rewardtune.search_service.strategies.values import (
    RAW,
    Combination,
    Param,
    Params,
    Range,
    Weights,
    as_written,
    in_order,
    lowest_terms,
    whole_if_possible,
)

Identity = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Space:
    """Sizes and iteration are those of its grid, in which each range is cut into steps."""

    values: Mapping[str, tuple[float, ...]]
    """Each weight's values, ascending. A fixed weight has one."""
    scale_free: bool
    """Only the weights' ratios matter, so 2:2:2 and 0.1:0.1:0.1 are the same trial as 1:1:1."""
    trains: bool = False
    """The weights go to a trainer, rather than naming a table's row."""
    params: Mapping[str, tuple[Param, ...]] = field(default_factory=dict)
    """Each param's values, ascending if all are numbers."""
    ranges: Mapping[str, Range] = field(default_factory=dict)
    """The weights and params that may also take any value between those listed."""
    baseline: Combination | None = None
    """It may lie outside the space."""

    @property
    def axes(self) -> dict[str, tuple[Any, ...]]:
        return {**self.values, **self.params}

    @property
    def needs_a_reward(self) -> bool:
        """Zeros alone have no ratio, and reward nothing."""
        return self.scale_free or self.trains

    @property
    def size(self) -> int:
        zero_is_a_point = all(0 in values for values in self.values.values())
        of_weights = math.prod(map(len, self.values.values()))
        return (of_weights - (zero_is_a_point and self.needs_a_reward)) * self._settings

    @property
    def distinct_size(self) -> int:
        """The number of distinct trials: `size`, less the combinations that repeat a ratio."""
        if not self.scale_free:
            return self.size
        return count_ratios(tuple(self.values.values())) * self._settings

    @property
    def _settings(self) -> int:
        return math.prod(map(len, self.params.values()))

    @property
    def has_zero(self) -> bool:
        return any(0 in values for values in self.values.values())

    @property
    def start(self) -> Combination:
        """The baseline. Without one, each weight at 1, or else at its smallest value above 0."""
        if self.baseline is not None:
            return self.baseline
        weights = {
            name: 1 if self.takes(name, 1) else next(filter(None, values), 0)
            for name, values in self.values.items()
        }
        return weights | {name: values[0] for name, values in self.params.items()}

    def with_its_start(self) -> "Space":
        """With the values of the start among those listed."""
        start = self.start
        return replace(
            self,
            values={name: in_order([*each, start[name]]) for name, each in self.values.items()},
            params={name: in_order([*each, start[name]]) for name, each in self.params.items()},
        )

    def takes(self, name: str, value: object) -> bool:
        listed = self.values.get(name) or self.params[name]
        return value in self.ranges.get(name, listed)

    def allows(self, combination: Combination) -> bool:
        return any(combination[name] for name in self.values) or not self.needs_a_reward

    def split(self, combination: Combination) -> tuple[Weights, Params]:
        """A verdict's rival may weigh other rewards than the space does, and may be `RAW`."""
        if not self.params and RAW.keys().isdisjoint(combination):
            return dict(combination), {}
        params = {name: v for name, v in combination.items() if name in self.params or name in RAW}
        return {name: v for name, v in combination.items() if name not in params}, params

    def weights_identity(self, weights: Mapping[str, float]) -> Identity:
        """Sorted, without zeros, and in lowest terms where only ratios matter."""
        reduced = lowest_terms(weights) if self.scale_free else weights
        return tuple(sorted([(name, whole_if_possible(w)) for name, w in reduced.items() if w]))

    def identity(self, combination: Combination) -> Identity:
        """Equal for two combinations exactly when they are the same trial."""
        weights, params = self.split(combination)
        return *self.weights_identity(weights), *sorted(params.items())

    def locate(self, weights: Weights, params: Params | None = None) -> Combination | None:
        """The combination of this space that is the same trial as a stored one, if there is one."""
        params = params or {}
        if params.keys() != self.params.keys() or not weights.keys() <= self.values.keys():
            return None
        for scaled in self._rescaled({name: weights.get(name, 0) for name in self.values}):
            if all(self.takes(name, value) for name, value in (scaled | params).items()):
                return scaled | {name: params[name] for name in self.params}
        return None

    def _rescaled(self, weights: Weights) -> Iterator[Weights]:
        """The weights, and then those multiples of them that might lie in the space."""
        yield weights
        exact = {name: as_written(weight) for name, weight in weights.items() if weight}
        if not self.scale_free or not exact:
            return
        if listed := [name for name in exact if name not in self.ranges]:
            anchor = min(listed, key=lambda name: len(self.values[name]))
            scales = iter([as_written(v) / exact[anchor] for v in self.values[anchor] if v])
        else:
            scales = scales_between(
                max(as_written(self.ranges[name].low) / w for name, w in exact.items()),
                min(as_written(self.ranges[name].high) / w for name, w in exact.items()),
            )
        for scale in scales:
            yield weights | {name: whole_if_possible(float(w * scale)) for name, w in exact.items()}

    def __iter__(self) -> Iterator[Combination]:
        axes = self.axes
        for point in itertools.product(*axes.values()):
            combination = dict(zip(axes, point, strict=True))
            if self.allows(combination):
                yield combination
