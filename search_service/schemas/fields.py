"""The parts of request bodies. Unknown fields are errors, so a misspelt one is never ignored."""

from collections.abc import Collection, Iterable
from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    JsonValue,
)
from pydantic_core import core_schema

from rewardtune.search_service.schemas.spaces import (
    MAX_NUMBER,
)
from rewardtune.search_service.strategies.registry import STRATEGIES
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.limits import MAX_REPORT_CHARACTERS
from rewardtune.trainer.presets import PRESETS

MAX_WEIGHT = 100
MAX_CONFIRMATIONS = 100
MAX_SEED = 999_999
# Above every seed that a search may have, and the same for all, so that the memo shares them.
FIRST_FRESH_SEED = MAX_SEED + 1


def _one_of(names: Iterable[str]) -> GetPydanticSchema:
    """As a `Literal` would, in errors and in OpenAPI, for names that a registry holds."""
    return GetPydanticSchema(lambda *_: core_schema.literal_schema(list(names)))


StrategyName = Annotated[str, _one_of(STRATEGIES)]
PresetName = Annotated[str, _one_of(PRESETS)]


def _fits_in_a_url(name: str) -> str:
    if not name.strip(". ") or not name.isprintable():
        raise ValueError("a name needs printable characters other than dots")
    return name


def _has_no_slash(name: str) -> str:
    if "/" in name:
        raise ValueError("this name can have no slash")
    return name


def _has_usable_numbers(overrides: dict[str, JsonValue]) -> dict[str, JsonValue]:
    for key, value in overrides.items():
        if isinstance(value, int | float) and not abs(value) <= MAX_NUMBER:
            raise ValueError(f"{key} must be a finite number, at most {MAX_NUMBER:g} in size")
    return overrides


SearchName = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_fits_in_a_url)]
Name = Annotated[SearchName, AfterValidator(_has_no_slash)]
Number = Annotated[float, Field(strict=True, ge=-MAX_NUMBER, le=MAX_NUMBER, allow_inf_nan=False)]
Weight = Annotated[int, Field(strict=True, ge=1, le=MAX_WEIGHT)]
Seed = Annotated[int, Field(strict=True, ge=0, le=MAX_SEED)]
Confirmations = Annotated[int, Field(strict=True, ge=2, le=MAX_CONFIRMATIONS)]
ModelName = Annotated[
    str,
    Field(
        min_length=1,
        max_length=110,
        description="A base's name, a search (its winner), `SEARCH/N` or a trial's key.",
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


def refuse_other_names(field: str, names: Iterable[str], known: Collection[str]) -> None:
    for position, name in enumerate(names):
        if name not in known:
            place = f"{field}.{position}" if isinstance(names, list) else field
            choices = ", ".join(map(repr, known)) or "none"
            raise InputError(f"{place}: choose from {choices}, not {name!r}")
