"""How a request spells values, ranges and limits. The command line passes on its text."""

import re
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from rewardtune.search_service.errors import describe_invalid
from rewardtune.search_service.runners.subject import METRIC_PATTERN
from rewardtune.search_service.strategies.goal import Limit
from rewardtune.search_service.strategies.values import Param, Range, whole_if_possible

MAX_NUMBER = 1e12
MAX_REAL_WEIGHT = 1e6
MIN_SIZE = 1e-12
MAX_LISTED = 100
MAX_TEXT = 200

_NUMBER = r"[+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?"
_RANGE = re.compile(rf"((?:log:|int:)*)\s*({_NUMBER})\s*\.\.\s*({_NUMBER})", re.ASCII)
_LIMIT = re.compile(rf"\s*({METRIC_PATTERN})\s*(>=|<=)\s*(base|{_NUMBER})\s*", re.ASCII)


def value_of(text: str) -> Param:
    """A number or a truth value if it reads as one, else the text."""
    if re.fullmatch(_NUMBER, text, re.ASCII):
        return float(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _as_param(value: Any) -> Param:
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        if value and not MIN_SIZE <= abs(value) <= MAX_NUMBER:
            raise ValueError(f"a number must be 0, or {MIN_SIZE:g} to {MAX_NUMBER:g} in size")
        return whole_if_possible(value)
    if not (isinstance(value, str) and 0 < len(value) <= MAX_TEXT and value.isprintable()):
        raise ValueError(f"give a number, true, false, or up to {MAX_TEXT} printable characters")
    return value


def as_weight(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"a weight must be a number, not {value!r:.40}")
    if value and not MIN_SIZE <= value <= MAX_REAL_WEIGHT:
        raise ValueError(f"a weight must be 0, or from {MIN_SIZE:g} to {MAX_REAL_WEIGHT:g}")
    return whole_if_possible(value)


ParamValue = Annotated[bool | int | float | str, BeforeValidator(_as_param)]
RealWeight = Annotated[int | float, BeforeValidator(as_weight)]


class Span(BaseModel):
    """Every number from `low` to `high`."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    low: Annotated[float, Field(strict=True), AfterValidator(_as_param)]
    high: Annotated[float, Field(strict=True), AfterValidator(_as_param)]
    log: bool = False
    """Equal factors count alike, as for a learning rate."""
    whole: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.high - self.low > 1e-6 * abs(self.high):
            raise ValueError("a range must go from a lower number to a higher one")
        if self.log and self.low <= 0:
            raise ValueError("a log range must start above 0")
        if self.whole and (self.low % 1 or self.high % 1):
            raise ValueError("a range of whole numbers must start and end at whole numbers")
        return self

    @property
    def range(self) -> Range:
        return Range(self.low, self.high, self.log, self.whole)


def _as_choice(given: Any, _: ValidatorFunctionWrapHandler) -> Span | list[Param]:
    """By hand, since a union's error would list the faults of both forms."""
    if isinstance(given, str):
        given = _spelled_out(given.strip())
    if isinstance(given, Span | dict):
        try:
            return Span.model_validate(given)
        except ValidationError as error:
            raise ValueError(describe_invalid(error.errors(), most=1)) from None
    listed = given if isinstance(given, list | tuple) else [given]
    if not 1 <= len(listed) <= MAX_LISTED:
        raise ValueError(f"list 1 to {MAX_LISTED} values")
    values = list(map(_as_param, listed))
    if len(set(values)) < len(set(map(repr, values))):
        raise ValueError("false and 0, or true and 1, cannot both be listed")
    return list(dict.fromkeys(values))


def _spelled_out(text: str) -> dict[str, object] | list[Param]:
    if found := _RANGE.fullmatch(text):
        kinds, low, high = found.groups()
        return {
            "low": float(low),
            "high": float(high),
            "log": "log" in kinds,
            "whole": "int" in kinds,
        }
    if re.match(rf"log:|int:|[^,]*\d\s*\.\.|\.\.{_NUMBER}$", text) and "/" not in text:
        raise ValueError(f"write a range as 0..2, log:1e-4..1e-3 or int:1..8, not {text!r:.40}")
    return [value_of(part.strip()) for part in text.split(",")]


def _of_weights(choice: Span | list[Param]) -> Span | list[Param]:
    for value in (choice.low, choice.high) if isinstance(choice, Span) else choice:
        as_weight(value)
    return choice


Choice = Annotated[
    Span | list[bool | int | float | str],
    WrapValidator(_as_choice, json_schema_input_type=str | Span | list[bool | int | float | str]),
    Field(examples=["0..2", "log:1e-4..1e-3", "int:1..8", [0.01, 0.1, 0.5]]),
]
WeightChoice = Annotated[Choice, AfterValidator(_of_weights)]


def limit_of(text: str) -> Limit:
    if not (found := _LIMIT.fullmatch(text)):
        raise ValueError(
            f"write METRIC>=NUMBER, METRIC<=NUMBER or METRIC>=base, in quotes, not {text!r:.40}"
        )
    metric, relation, bound = found.groups()
    if bound != "base" and abs(float(bound)) > MAX_NUMBER:
        raise ValueError(f"the bound must be at most {MAX_NUMBER:g} in size")
    number = None if bound == "base" else float(bound)
    return Limit(metric, ">=" if relation == ">=" else "<=", number, of_base=number is None)


def _is_a_limit(text: str) -> str:
    limit_of(text)
    return text


LimitText = Annotated[
    str, AfterValidator(_is_a_limit), Field(examples=["findings_f1>=0.2", "cider>=base"])
]
FrontMetric = Annotated[str, Field(pattern=rf"^-?{METRIC_PATTERN}$")]
ParamName = Annotated[str, Field(pattern=r"^[A-Za-z][\w.-]{0,59}$")]
