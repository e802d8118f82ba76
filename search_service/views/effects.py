"""How the objective moves with each weight and param."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from rewardtune.search_service.schemas.analysis import Effect, ValueMean
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.strategies.values import Combination, Range

Array = NDArray[np.float64]
# A range's trials seldom share a value, so their means are over so many equal parts of it.
PARTS = 5


@dataclass(frozen=True)
class _Axis:
    name: str
    listed: Sequence[Any]
    searched: Range | None
    is_weight: bool

    @property
    def is_choice(self) -> bool:
        return any(isinstance(value, str | bool) for value in self.listed)

    @property
    def is_log(self) -> bool:
        """Listed values are, if they span a factor of ten and crowd towards the lowest."""
        if self.searched or self.is_choice:
            return bool(self.searched and self.searched.log)
        low, middle, high = self.listed[0], float(np.median(self.listed)), self.listed[-1]
        return bool(
            0 < 10 * low <= high and middle < (math.sqrt(low * high) + (low + high) / 2) / 2
        )

    @property
    def step(self) -> float | None:
        if self.is_choice or self.is_log:
            return None
        if self.is_weight and all(isinstance(value, int) for value in self.listed):
            return 1
        return float(f"1e{math.floor(math.log10(self.listed[-1] - self.listed[0]) + 1e-9)}")

    def columns(self, values: Sequence[Any]) -> list[Array]:
        """Those of the fit: none if the trials agree, and one for each choice but the first."""
        others = list(dict.fromkeys(values))[1:]
        if self.is_choice or not others:
            return [np.array([value == other for value in values], float) for other in others]
        if self.step:
            return [np.array(values, float) / self.step]
        # A baseline may have 0, which counts as a tenth of the lowest value, as in `Range`.
        return [np.log2(np.maximum(values, self.listed[0] / 10))]

    def means(self, values: Sequence[Any], scores: Array) -> list[ValueMean]:
        labels = values
        if self.searched and len(set(values)) > PARTS:
            positions = np.array(list(map(self.searched.position, values)))
            labels = np.clip(np.floor(PARTS * positions), 0, PARTS - 1).tolist()
        groups: dict[Any, list[int]] = {}
        for row, label in enumerate(labels):
            groups.setdefault(label, []).append(row)
        return [
            ValueMean(
                value=min(members),
                up_to=max(members) if len(members) > 1 else None,
                trials=len(groups[label]),
                mean_score=float(scores[groups[label]].mean()),
            )
            for label in sorted(groups, key=str if self.is_choice else float)
            for members in [{values[row] for row in groups[label]}]
        ]


def effects_of(plan: Plan, tried: Sequence[Combination], scored: Sequence[float]) -> list[Effect]:
    """From one least-squares fit over all weights and params."""
    axes = [
        _Axis(name, listed, plan.ranges.get(name), name in plan.space)
        for name, listed in (plan.space | plan.params).items()
        if len(listed) > 1
    ]
    scores = np.array(scored)
    values = {axis.name: [each[axis.name] for each in tried] for axis in axes}
    columns = [(axis, column) for axis in axes for column in axis.columns(values[axis.name])]
    design = np.column_stack([np.ones(len(scores)), *(column for _, column in columns)])
    coefficients, squared_residual, rank, _ = np.linalg.lstsq(design, scores)
    is_determined, spare = rank == design.shape[1], len(scores) - rank
    effects = {
        axis.name: Effect(
            metric=axis.name,
            step=axis.step,
            per_doubling=axis.is_log,
            by_value=axis.means(values[axis.name], scores),
        )
        for axis in axes
    }
    if is_determined:
        variances = np.diag(np.linalg.pinv(design.T @ design))
        for place, (axis, column) in enumerate(columns, start=1):
            if not axis.is_choice:
                effect = effects[axis.name]
                effect.slope, effect.steps = float(coefficients[place]), float(np.ptp(column))
                if spare:
                    variance = squared_residual[0] / spare * variances[place]
                    effect.standard_error = math.sqrt(variance)
                    effect.margin = float(stdtrit(spare, 0.975)) * effect.standard_error
    return list(effects.values())
