"""Figures derived from searches: estimates, curves, effects and comparisons."""

from typing import Literal

from rewardtune.search_service.document import Document
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.schemas.searches import NamedWeights, Status, Verdict
from rewardtune.search_service.strategies.values import Param, Params

GridState = Literal["whole", "with failures", "cut short", "under way", "not run", "no grid"]


class Estimate(Document):
    plan: Plan
    grid_size: int
    fewest_trials: int
    most_trials: int
    """Trained, reused or blended. Under `max_seconds`, the most are projected."""
    fewest_trainings: int
    most_trainings: int
    """New ones: less what the memo answers, but with removed checkpoints that are needed."""
    seconds_per_training: float | None
    """The mean of this recipe's stored trials, or else projected from the base's pretraining."""
    measured: bool
    """Whether `seconds_per_training` comes from stored trials."""
    workers: int
    fewest_seconds: float | None
    most_seconds: float | None
    """Projected wall time."""
    refusal: str | None
    """Why a launch would be refused."""


class CurveStep(Document):
    """The best so far, at the first trial, at each improvement and at the last trial."""

    trials: int
    seconds_alone: float
    seconds_paid: float
    score: float
    collapsed: bool


class ValueMean(Document):
    value: Param
    up_to: Param | None = None
    """If the mean is over a part of a range: the highest value in it, and `value` the lowest."""
    trials: int
    mean_score: float


class Effect(Document):
    metric: str
    """The weight or the param."""
    slope: float | None = None
    """The score's change per `step` or `per_doubling`. A choice of words has only its means."""
    standard_error: float | None = None
    margin: float | None = None
    """Half of the slope's 95% t interval. Few trials make it far more than two standard errors."""
    step: float | None
    per_doubling: bool
    steps: float | None = None
    """How many steps or doublings the trials span."""
    by_value: list[ValueMean]


class TradeOffPoint(Document):
    trial: int
    values: list[float]
    """Of the front's metrics, in their order."""
    on_front: bool
    imported: bool
    breaks_a_limit: bool
    collapsed: bool


class Analysis(Document):
    curve: list[CurveStep]
    effects: list[Effect]
    """Of the weights, over the search's own trials that are not collapsed."""
    param_effects: list[Effect]
    effects_from_blends: bool
    trade_off: list[TradeOffPoint]
    """If it has a front: that, and an even sample of up to 1,000 trials and imported runs."""


class Tally(Document):
    """What some of a search's trials came to."""

    trained: int
    reused: int
    blended: int
    failed: int
    seconds_paid: float
    seconds_alone: float

    @property
    def scored(self) -> int:
        return self.trained + self.reused + self.blended


class GridCost(Document):
    state: GridState
    """Of the grid search that came furthest. A single training has no grid."""
    size: int
    trials: int
    """Distinct trials: equal ratios are one."""
    seconds: float | None = None
    projected: bool = False
    """No grid was run to its end, so `seconds` is its trials times this search's mean."""
    search: str | None = None
    scored: int = 0
    failed: int = 0
    score: float | None = None
    """The best, if it was run to its end."""


class ComparedSearch(Document):
    id: str
    name: str | None
    strategy: str
    """Or `train`, for a single training."""
    blend: bool
    synthetic: bool
    plan: Plan
    status: Status
    weights: NamedWeights | None
    params: Params
    score: float | None
    test_score: float | None
    collapsed: bool
    collapsed_on_test: bool
    why_not_highest: str | None
    """If the winner's score is not where the curve ends."""
    none_within_limits: bool
    """It ended without a winner, since every trial broke a limit."""
    front_size: int
    imported: int
    cut_short: bool
    """It is a grid search, and was stopped before it had tried every combination."""
    trained: int
    """This and the costs below are those of finding the answer, without its confirmation."""
    reused: int
    blended: int
    failed: int
    trainings_alone: int
    seconds_paid: float
    seconds_alone: float
    seconds_saved: float
    """By the memo."""
    confirmation: Tally | None
    verdict: Verdict | None
    raw_verdict: Verdict | None
    grid: GridCost
    gap_to_grid: float | None
    """The grid's best score less this one's, if the grid was run."""
    not_comparable: str | None
    """How this search differs from the first, if their scores cannot be compared."""
    curve: list[CurveStep]


class Comparison(Document):
    comparable: bool
    searches: list[ComparedSearch]
