"""Requests to pretrain, to search and to train."""

from collections.abc import Collection
from typing import Annotated, Self

from pydantic import (
    Field,
    FiniteFloat,
    model_validator,
)

from rewardtune.search_service.runners.subject import MAX_REWARDS, Metric
from rewardtune.search_service.schemas.fields import (
    Body,
    Confirmations,
    Name,
    Number,
    Overrides,
    PresetName,
    SearchName,
    Seed,
    StrategyName,
    Weight,
    refuse_other_names,
)
from rewardtune.search_service.schemas.runs import Runs
from rewardtune.search_service.schemas.spaces import (
    Choice,
    FrontMetric,
    LimitText,
    ParamName,
    ParamValue,
    RealWeight,
    WeightChoice,
    limit_of,
)
from rewardtune.search_service.settings import Version
from rewardtune.search_service.strategies.goal import SCORE, Goal
from rewardtune.search_service.strategies.registry import DEFAULT_STRATEGY
from rewardtune.trainer.settings import Architecture

MAX_PARAMS = 8
MAX_LIMITS = 8
MAX_PARALLEL = 256
MAX_COMMAND_CHARACTERS = 20_000
PREVIEW_STRATEGY = "guided"


class BaseRequest(Body):
    name: Name
    dataset: Name
    preset: PresetName | None = None
    """By default the dataset's."""
    model: Architecture | None = None
    """By default m-linear. It sets the preset's defaults for that model."""
    recipe: Overrides = Field(default_factory=dict)


class Budget(Body):
    """How far a search goes. It can be raised when the search has ended."""

    max_trials: Annotated[int, Field(strict=True, ge=1, le=10**9)] | None = None
    """The most distinct combinations to score, trained or reused; with `blend`, to blend."""
    max_seconds: Annotated[Number, Field(gt=0)] | None = None
    """Try no further combination once the search has paid for this much runner time."""
    confirm: Confirmations | None = None
    """Test the winner against the baseline with fresh seeds, up to so many, until it is clear."""


class SpaceRequest(Body):
    """Which weights to choose among, and by what."""

    metrics: Annotated[list[Metric], Field(min_length=1, max_length=MAX_REWARDS)] | None = None
    """The rewards to weigh with whole numbers; by default the seven, unless `weight` names any.
    Greedy's ties go to the earlier one."""
    max_weight: Weight = 5
    allow_zero: bool = False
    weight: dict[Metric, WeightChoice] = Field(default_factory=dict, max_length=MAX_REWARDS)
    """Rewards with real weights: a range, a log range or listed values for each."""
    range_steps: Annotated[int, Field(strict=True, ge=2, le=100)] = 5
    """How many values stand for a range in a grid, and for `greedy`."""
    fixed: dict[Metric, Annotated[RealWeight, Field(gt=0)]] = Field(default_factory=dict)
    """Weights that the search leaves at these values."""
    objective: dict[Metric, Number] | None = None
    """Maximise this weighted sum of validation metrics, in place of the Score."""
    require: list[LimitText] = Field(default_factory=list, max_length=MAX_LIMITS)
    """Limits on validation metrics. A trial that breaks one cannot win."""
    front: list[FrontMetric] = Field(default_factory=list, max_length=3)
    """Two or three metrics to trade off. Less is better for one that follows a minus sign."""

    @property
    def goal(self) -> Goal:
        return Goal(self.objective or SCORE, list(map(limit_of, self.require)), self.front)

    def refuse_other_rewards(self, known: Collection[str]) -> None:
        for field in ("metrics", "weight", "fixed"):
            refuse_other_names(field, getattr(self, field) or (), known)

    def refuse_other_metrics(self, known: Collection[str]) -> None:
        for name, field in self.goal.needed.items():
            refuse_other_names(field, (name,), known)

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        if self.metrics and len(set(self.metrics)) < len(self.metrics):
            raise ValueError("metrics: a metric is named twice")
        if both := sorted(self.weight.keys() & self.fixed.keys()):
            raise ValueError(f"fixed: {both[0]} is also given as a weight")
        if self.objective is not None and not any(self.objective.values()):
            raise ValueError("objective: it needs a metric with a weight other than 0")
        if self.front and len(self.goal.front_signs) < max(2, len(self.front)):
            raise ValueError("front: give two or three different metrics")
        return self


class EarlierTrial(Body):
    """One that the memo held when a search was launched."""

    weights: dict[str, Annotated[int | float, Field(ge=0, le=1e30)]]
    """In lowest terms they may be far larger than those that were asked for."""
    params: dict[str, ParamValue] = Field(default_factory=dict)
    seed: Seed | None = None
    score: FiniteFloat
    collapsed: bool = False
    metrics: dict[str, FiniteFloat] = Field(default_factory=dict)


class SearchRequest(SpaceRequest, Budget):
    name: SearchName | None = None
    base: Name | None = None
    runner: Name | None = None
    """A trainer of your own, by its name in the server's setting `runners`."""
    table: Runs | None = None
    """Recorded results in place of training: a row per combination, with a `score` column."""
    history: Runs | None = None
    """Runs made elsewhere, which inform the search. Unless a strategy is named, it is `guided`."""
    command: Annotated[str, Field(max_length=MAX_COMMAND_CHARACTERS)] | None = None
    """A command line with placeholders. Only the home folder's owner may give one: over HTTP,
    name a `runner` that the server's settings register."""
    version: Version | None = None
    """Of the command. Raise it whenever code, data or settings would give another result."""
    command_folder: str | None = None
    """Where its relative paths start. The client gives its working folder."""
    command_path: str | None = None
    """The PATH on which its program is found. The client gives its own."""
    slurm: bool = False
    """Submit each trial of the command as a SLURM job."""
    sbatch: dict[str, str] = Field(default_factory=dict)
    """The jobs' resources, as sbatch's long options: `{"gres": "gpu:1", "time": "4:00:00"}`."""
    external: bool = False
    """You run the trials: ask for them, and tell their results."""
    memo: Name | None = None
    """With `external`: names your trainer and its version. Searches of one name share trials."""
    scale_free: bool = False
    """Only the ratios of the weights matter to your trainer, so equal ones are one trial."""
    strategy: StrategyName = DEFAULT_STRATEGY
    param: dict[ParamName, Choice] = Field(default_factory=dict, max_length=MAX_PARAMS)
    """Settings to search beside the weights: of the recipe, or of your own trainer."""
    baseline: dict[ParamName, ParamValue] = Field(default_factory=dict)
    """Where the search starts, and what a verdict compares with. If it names any weight, the
    others are 0 unless they are fixed."""
    raw_baseline: bool = False
    """The baseline's weights are those of a trainer that sums unscaled rewards."""
    parallel: Annotated[int, Field(strict=True, ge=1, le=MAX_PARALLEL)] | None = None
    """How many trials to run at once."""
    seed: Seed = 0
    recipe: Overrides = Field(default_factory=dict)
    blend: bool = False
    """Score combinations by blending one expert per metric, and train only the best few."""
    cold: bool = False
    """Keep `guided` from learning from trials that the memo already holds."""
    earlier: Annotated[list[EarlierTrial], Field(fail_fast=True)] | None = None
    """What `guided` learns from in place of the memo. A report's record gives it."""
    preview: bool = False
    """`guided` starts from the dataset's preview, and by default trains four combinations."""
    dataset: Name | None = None
    """Whose preview guides a trainer of your own. A base has its own."""

    @property
    def kind(self) -> str:
        """Of its subject: the name of the one field that gives it."""
        kinds = [kind for kind in _NOT_FOR if getattr(self, kind) not in (None, False)]
        if len(kinds) != 1:
            raise ValueError("give either base or table, or else runner, command or external")
        return kinds[0]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        title, refused = _NOT_FOR[self.kind]
        if not self.external:
            refused = refused | {"memo"}
        if self.command is None:
            refused = refused | {"version", "command_folder", "command_path", "slurm", "sbatch"}
        elif self.version is None:
            raise ValueError(
                "version: a command needs one (--version), such as 1. Raise it whenever code or "
                "data change, so that old trials are not reused"
            )
        if given := self.model_dump(exclude_defaults=True, include=refused):
            raise ValueError(f"{', '.join(given)}: not for a search of {title}")
        if both := sorted(self.param.keys() & self.recipe.keys()):
            raise ValueError(f"param: {both[0]} is also fixed by the recipe")
        if self.blend and self.param:
            raise ValueError("param: not with blend, whose experts share one recipe")
        if self.history is not None and self.blend:
            raise ValueError("history: not with blend, since blends score on another scale")
        if self.history is not None and "strategy" not in self.model_fields_set:
            self.strategy = "guided"
        if self.raw_baseline and not self.baseline:
            raise ValueError("raw_baseline: it needs a baseline")
        if self.preview:
            self._check_preview()
        elif self.dataset:
            raise ValueError("dataset: it names the preview's dataset, so it needs preview")
        return self

    def _check_preview(self) -> None:
        if "strategy" in self.model_fields_set and self.strategy != PREVIEW_STRATEGY:
            raise ValueError(f"preview: it guides {PREVIEW_STRATEGY}, and not {self.strategy}")
        if self.blend:
            raise ValueError("preview: not with blend, which is another way to save trainings")
        if not (self.base or self.dataset):
            raise ValueError("preview: name the dataset that your trainer uses (--dataset)")
        self.strategy = PREVIEW_STRATEGY


_NOT_FOR: dict[str, tuple[str, set[str]]] = {
    "base": ("a base", {"dataset", "scale_free"}),
    "runner": ("a runner", {"recipe", "blend", "scale_free"}),
    "command": ("a command", {"recipe", "blend"}),
    "external": ("trials run elsewhere", {"recipe", "blend", "max_seconds"}),
    "table": (
        "a table",
        {
            *("max_weight", "allow_zero", "weight", "range_steps", "fixed", "param"),
            *("recipe", "blend", "confirm", "scale_free"),
        },
    ),
}


class TrainRequest(Body):
    name: SearchName | None = None
    base: Name | None = None
    runner: Name | None = None
    weights: dict[Metric, RealWeight]
    """A reward that is not named gets 0."""
    param: dict[ParamName, ParamValue] = Field(default_factory=dict, max_length=MAX_PARAMS)
    """Other arguments of your own trainer, or settings of the recipe."""
    seed: Seed = 0
    recipe: Overrides = Field(default_factory=dict)
    confirm: Confirmations | None = None
    """Train these weights, and every reward at 1, with fresh seeds, up to so many."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.base is None) == (self.runner is None):
            raise ValueError("give either base or runner")
        if not any(self.weights.values()):
            raise ValueError("weights: at least one must be above 0")
        self.as_search()
        return self

    def as_search(self) -> SearchRequest:
        """One training is a search whose space is one point."""
        fixed = {name: weight for name, weight in self.weights.items() if weight}
        shared = self.model_dump(exclude={"weights", "param"})
        shared["param"] = {name: [value] for name, value in self.param.items()}
        return SearchRequest(**shared, strategy="grid", metrics=list(fixed), fixed=fixed)
