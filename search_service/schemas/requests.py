"""Request bodies. Unknown fields are errors, so that a misspelt one is never ignored."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

MAX_WEIGHT = 100
MAX_TABLE_ROWS = 200_000
MAX_NUMBER = 1e12
MAX_SEED = 999_999

Metric = Literal["bleu1", "bleu2", "bleu3", "bleu4", "cider", "meteor", "rouge_l"]
StrategyName = Literal["greedy", "grid", "guided"]
PresetName = Literal["small", "medium", "paper", "demo"]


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
Overrides = Annotated[
    dict[str, JsonValue],
    Field(description="Settings that replace those of the preset."),
    AfterValidator(_has_usable_numbers),
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class DatasetRequest(Body):
    name: Name
    path: Path
    """A folder or an annotation file, on the server."""
    images: Path | None = None
    """The folder of images, if it is not `images` beside the annotation file."""
    preset: PresetName = "small"
    punctuation: Literal["keep", "strip"] | None = None
    recipe: Overrides = Field(default_factory=dict)


class BaseRequest(Body):
    name: Name
    dataset: Name
    preset: PresetName | None = None
    """By default the dataset's."""
    model: Literal["m-linear"] | None = None
    recipe: Overrides = Field(default_factory=dict)


class Budget(Body):
    """How far a search goes. It can be raised when the search has ended."""

    max_trials: Annotated[int, Field(strict=True, ge=1, le=10**9)] | None = None
    """The most distinct combinations to score, trained or reused; with `blend`, to blend."""
    max_seconds: Annotated[Number, Field(gt=0)] | None = None
    """Try no further combination once the search has paid for this much runner time."""
    confirm: Annotated[int, Field(strict=True, ge=2, le=100)] | None = None
    """Train the winner and all-ones with this many fresh seeds, and give the gain's interval."""


class SearchRequest(Budget):
    name: Name | None = None
    base: Name | None = None
    table: Annotated[list[dict[Name, Number]], Field(max_length=MAX_TABLE_ROWS)] | None = None
    """Recorded scores in place of training: a row per combination, with a `score` column."""
    strategy: StrategyName = "greedy"
    metrics: Annotated[list[Metric], Field(min_length=1)] | None = None
    """The rewards to weigh; by default all seven. Greedy's ties go to the earlier one."""
    max_weight: Weight = 5
    allow_zero: bool = False
    fixed: dict[Metric, Weight] = Field(default_factory=dict)
    """Weights that the search leaves at these values."""
    objective: dict[Metric, Number] | None = None
    """Maximise this weighted sum of validation metrics, in place of the Score."""
    seed: Annotated[int, Field(strict=True, ge=0, le=MAX_SEED)] = 0
    recipe: Overrides = Field(default_factory=dict)
    blend: bool = False
    """Score combinations by blending one expert per metric, and train only the best few."""
    cold: bool = False
    """Keep `guided` from learning from trials that the memo already holds."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.base is None) == (self.table is None):
            raise ValueError("give either base or table")
        if self.table is not None:
            given = self.model_dump(exclude_defaults=True, include=_ONLY_FOR_A_BASE)
            if given:
                raise ValueError(f"{', '.join(given)}: only for a search of a base, not of a table")
        if self.metrics and len(set(self.metrics)) < len(self.metrics):
            raise ValueError("metrics: a metric is named twice")
        if self.objective is not None and not any(self.objective.values()):
            raise ValueError("objective: it needs a metric with a weight other than 0")
        return self


_ONLY_FOR_A_BASE = {
    "metrics",
    "max_weight",
    "allow_zero",
    "fixed",
    "objective",
    "recipe",
    "blend",
    "confirm",
}


class TextPair(BaseModel):
    reference: str
    candidate: str


class ScoreRequest(Body):
    pairs: Annotated[list[TextPair], Field(min_length=1)]
    """Already tokenised."""
