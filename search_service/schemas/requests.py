"""Request bodies. Unknown fields are errors, so that a misspelt one is never ignored."""

from collections.abc import Collection, Iterable
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    JsonValue,
    model_validator,
)
from pydantic_core import core_schema

from rewardtune.search_service.runners.subject import MAX_REWARDS, Metric
from rewardtune.search_service.strategies.registry import DEFAULT_STRATEGY, STRATEGIES
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.limits import MAX_REPORT_CHARACTERS, MAX_SCORED_PAIRS, MAX_TABLE_ROWS
from rewardtune.trainer.metrics.names import OBJECTIVES
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.results import Split
from rewardtune.trainer.rewards.registry import REWARDS
from rewardtune.trainer.settings import Architecture

MAX_WEIGHT = 100
MAX_NUMBER = 1e12
MAX_SEED = 999_999


def _one_of(names: Iterable[str]) -> GetPydanticSchema:
    """As a `Literal` would, in errors and in OpenAPI, for names that a registry holds."""
    return GetPydanticSchema(lambda *_: core_schema.literal_schema(list(names)))


StrategyName = Annotated[str, _one_of(STRATEGIES)]
PresetName = Annotated[str, _one_of(PRESETS)]


def _fits_in_a_url(name: str) -> str:
    if "/" in name or not name.strip(". ") or not name.isprintable():
        raise ValueError("a name needs printable characters other than dots, and no slash")
    return name


def _has_usable_numbers(overrides: dict[str, JsonValue]) -> dict[str, JsonValue]:
    for key, value in overrides.items():
        if isinstance(value, int | float) and not abs(value) <= MAX_NUMBER:
            raise ValueError(f"{key} must be a finite number, at most {MAX_NUMBER:g} in size")
    return overrides


Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_fits_in_a_url)]
Number = Annotated[float, Field(strict=True, ge=-MAX_NUMBER, le=MAX_NUMBER, allow_inf_nan=False)]
Weight = Annotated[int, Field(strict=True, ge=1, le=MAX_WEIGHT)]
Seed = Annotated[int, Field(strict=True, ge=0, le=MAX_SEED)]
Confirmations = Annotated[int, Field(strict=True, ge=2, le=100)]
ModelName = Annotated[
    str,
    Field(
        min_length=1,
        max_length=100,
        description="A base's name, a search's id (its winner), `SEARCH_ID/N` or a trial's key.",
    ),
]
ReportText = Annotated[str, Field(max_length=MAX_REPORT_CHARACTERS)]
Overrides = Annotated[
    dict[str, JsonValue],
    Field(description="Settings that replace those of the preset."),
    AfterValidator(_has_usable_numbers),
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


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
    """Train the winner and all-ones with this many fresh seeds, and give the gain's interval."""


class SearchRequest(Budget):
    name: Name | None = None
    base: Name | None = None
    runner: Name | None = None
    """A trainer of your own, by its name in the server's setting `runners`."""
    table: (
        Annotated[list[dict[Name, Number]], Field(max_length=MAX_TABLE_ROWS, fail_fast=True)] | None
    ) = None
    """Recorded scores in place of training: a row per combination, with a `score` column."""
    strategy: StrategyName = DEFAULT_STRATEGY
    metrics: Annotated[list[Metric], Field(min_length=1, max_length=MAX_REWARDS)] | None = None
    """The rewards to weigh; by default the seven. Greedy's ties go to the earlier one."""
    max_weight: Weight = 5
    allow_zero: bool = False
    fixed: dict[Metric, Weight] = Field(default_factory=dict)
    """Weights that the search leaves at these values."""
    objective: dict[Metric, Number] | None = None
    """Maximise this weighted sum of validation metrics, in place of the Score."""
    seed: Seed = 0
    recipe: Overrides = Field(default_factory=dict)
    blend: bool = False
    """Score combinations by blending one expert per metric, and train only the best few."""
    cold: bool = False
    """Keep `guided` from learning from trials that the memo already holds."""

    @property
    def kind(self) -> str:
        """Of its subject: the name of the one field that gives it."""
        kinds = [kind for kind in _NOT_FOR if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError("give either base or table, or else runner")
        return kinds[0]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if given := self.model_dump(exclude_defaults=True, include=_NOT_FOR[self.kind]):
            raise ValueError(
                f"{', '.join(given)}: only for a search of a base, not of a {self.kind}"
            )
        if self.base is not None:
            refuse_other_names("metrics", self.metrics or (), REWARDS)
            refuse_other_names("fixed", self.fixed, REWARDS)
            refuse_other_names("objective", self.objective or (), OBJECTIVES)
        if self.metrics and len(set(self.metrics)) < len(self.metrics):
            raise ValueError("metrics: a metric is named twice")
        if self.objective is not None and not any(self.objective.values()):
            raise ValueError("objective: it needs a metric with a weight other than 0")
        return self


_NOT_FOR: dict[str, set[str]] = {
    "base": set(),
    "runner": {"recipe", "blend"},
    "table": {
        *("metrics", "max_weight", "allow_zero", "fixed"),
        *("objective", "recipe", "blend", "confirm"),
    },
}


def refuse_other_names(field: str, names: Iterable[str], known: Collection[str]) -> None:
    for position, name in enumerate(names):
        if name not in known:
            place = f"{field}.{position}" if isinstance(names, list) else field
            raise InputError(f"{place}: choose from {', '.join(map(repr, known))}, not {name!r}")


class TrainRequest(Body):
    name: Name | None = None
    base: Name | None = None
    runner: Name | None = None
    weights: dict[Metric, Annotated[int, Field(strict=True, ge=0, le=MAX_WEIGHT)]]
    """A reward that is not named gets 0."""
    seed: Seed = 0
    recipe: Overrides = Field(default_factory=dict)
    confirm: Confirmations | None = None
    """Train these weights, and every reward at 1, with this many fresh seeds, for a verdict."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.base is None) == (self.runner is None):
            raise ValueError("give either base or runner")
        if not any(self.weights.values()):
            raise ValueError("weights: at least one must be above 0")
        if self.base is not None:
            refuse_other_names("weights", self.weights, REWARDS)
        self.as_search()
        return self

    def as_search(self) -> SearchRequest:
        """One training is a search whose space is one point."""
        fixed = {name: weight for name, weight in self.weights.items() if weight}
        shared = self.model_dump(exclude={"weights"})
        return SearchRequest(**shared, strategy="grid", metrics=list(fixed), fixed=fixed)


class EvaluateRequest(Body):
    model: ModelName
    split: Split = "val"
    beam: Annotated[int, Field(strict=True)] | None = None
    """By default the beam that the model was scored with."""


class TextPair(BaseModel):
    reference: ReportText
    candidate: ReportText


class ScoreRequest(Body):
    pairs: Annotated[
        list[TextPair], Field(min_length=1, max_length=MAX_SCORED_PAIRS, fail_fast=True)
    ]
    """Already tokenised."""
