"""The combinations of weights that a search may try."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

Weights = dict[str, float]
Identity = tuple[tuple[str, float], ...]


def whole_if_possible(value: float) -> float:
    """2.0 as 2, so that both have one spelling in keys and in output."""
    return int(value) if value == int(value) else value


@dataclass(frozen=True)
class Space:
    values: Mapping[str, tuple[float, ...]]
    """Each weight's values, ascending. A fixed weight has one."""
    scale_free: bool
    """Only ratios matter, so 2:2:2 is the same trial as 1:1:1. Such weights are whole numbers."""
    trains: bool = False
    """The weights go to a trainer, rather than naming a table's row."""

    @property
    def needs_a_reward(self) -> bool:
        """Zeros alone have no ratio, and reward nothing."""
        return self.scale_free or self.trains

    @property
    def size(self) -> int:
        zero_is_a_point = all(0 in values for values in self.values.values())
        return math.prod(map(len, self.values.values())) - (zero_is_a_point and self.needs_a_reward)

    @property
    def distinct_size(self) -> int:
        """The number of distinct trials: `size`, less the combinations that repeat a ratio."""
        if not self.scale_free:
            return self.size
        fixed = [values[0] for values in self.values.values() if len(values) == 1]
        if any(fixed):
            # A weight that cannot move pins the scale.
            return self.size
        # Free weights take every whole number up to their largest, so each ratio occurs once in
        # lowest terms. Count the combinations by their greatest common divisor, largest first.
        with_divisor: dict[int, int] = {}
        largest = int(max(map(max, self.values.values())))
        for divisor in range(largest, 0, -1):
            multiples = {
                name: tuple(value for value in values if value % divisor == 0)
                for name, values in self.values.items()
            }
            larger = sum(with_divisor[d] for d in range(2 * divisor, largest + 1, divisor))
            with_divisor[divisor] = Space(multiples, scale_free=True).size - larger
        return with_divisor[1]

    @property
    def has_zero(self) -> bool:
        return any(0 in values for values in self.values.values())

    @property
    def start(self) -> Weights:
        """Every weight at 1, or else at its smallest value above zero."""
        return {
            name: 1 if 1 in values else next(filter(None, values), 0)
            for name, values in self.values.items()
        }

    def allows(self, weights: Weights) -> bool:
        return any(weights.values()) or not self.needs_a_reward

    def identity(self, weights: Weights) -> Identity:
        """Equal for two combinations exactly when they are the same trial."""
        divisor = math.gcd(*map(int, weights.values())) if self.scale_free else 1
        return tuple(
            sorted((name, whole_if_possible(w / divisor)) for name, w in weights.items() if w)
        )

    def locate(self, lowest_terms: Weights) -> Weights | None:
        """The combination of this space that is the same trial as a stored one, if there is one."""
        weights = {name: lowest_terms.get(name, 0) for name in self.values}
        if self.scale_free:
            fixed = (name for name, values in self.values.items() if len(values) == 1)
            if anchor := next(filter(weights.get, fixed), None):
                factor = self.values[anchor][0] // weights[anchor]
                weights = {name: factor * weight for name, weight in weights.items()}
        inside = all(weight in self.values[name] for name, weight in weights.items())
        return weights if inside and lowest_terms.keys() <= weights.keys() else None

    def __iter__(self) -> Iterator[Weights]:
        for point in itertools.product(*self.values.values()):
            weights = dict(zip(self.values, point, strict=True))
            if self.allows(weights):
                yield weights
