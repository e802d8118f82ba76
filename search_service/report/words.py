"""Names and numbers as a paper gives them."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.strategies.goal import Limit
from rewardtune.trainer.metrics.names import METRIC_TITLES, METRICS

MINUS, DASH, TIMES = "\N{MINUS SIGN}", "\N{EN DASH}", "\N{MULTIPLICATION SIGN}"
_TITLES = dict(zip(METRICS, METRIC_TITLES, strict=True)) | {
    "score": "Score",
    "clinical_f1": "Clinical F1",
    "clinical_macro_f1": "Macro F1",
    "findings_f1": "Findings F1",
    "image_gain": "Image gain",
    "distinct_reports": "Distinct reports",
}
_MOST_LISTED = 6


def title_of(metric: str) -> str:
    return _TITLES.get(metric, metric)


def objective_title(plan: Plan) -> str:
    (metric, weight), *others = plan.goal.objective.items()
    return "Objective" if others or weight != 1 else title_of(metric)


def objective_formula(plan: Plan) -> str:
    terms = (
        title_of(metric) if weight == 1 else f"{as_given(weight)} {TIMES} {title_of(metric)}"
        for metric, weight in plan.goal.objective.items()
    )
    return " + ".join(terms).replace(f"+ {MINUS}", f"{MINUS} ")


def limit_text(limit: Limit) -> str:
    bound = "the base's" if limit.bound is None else as_given(float(f"{limit.bound:.4g}"))
    return f"{title_of(limit.metric)} {'≥' if limit.sign > 0 else '≤'} {bound}"


def as_given(value: object) -> str:
    """A weight or a param."""
    if isinstance(value, bool):
        return str(value).lower()
    return with_minus_signs(f"{value:.12g}") if isinstance(value, int | float) else str(value)


def with_minus_signs(text: str) -> str:
    return re.sub(r"(?<![^\s(])-(?=\d)", MINUS, text)


def column_format(values: Iterable[float | None], sign: str = "") -> Callable[[float | None], str]:
    """The same decimals for all: three, unless their size calls for others."""
    known = [value for value in values if value is not None]
    size = math.floor(math.log10(max(map(abs, known), default=0) or 1))
    form = f",.{max(0, 3 - size) if size > 0 else max(3, 1 - size)}f" if -6 < size < 9 else ".2e"
    if all(isinstance(value, int) for value in known):
        form = ",.0f"
    return lambda value: DASH if value is None else with_minus_signs(f"{value:{sign}z{form}}")


def number(value: float | None) -> str:
    return column_format([value])(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def span(low: str, high: str) -> str:
    return low if low == high else f"{low}{DASH}{high}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def assigned(values: Mapping[str, object]) -> str:
    return ", ".join(f"{title_of(name)} = {as_given(value)}" for name, value in values.items())


def values_searched(plan: Plan, name: str) -> str:
    values = (plan.space | plan.params)[name]
    if searched := plan.ranges.get(name):
        kinds = ", log scale" * searched.log + ", whole" * searched.whole
        return f"[{as_given(searched.low)}, {as_given(searched.high)}]{kinds}"
    words = list(map(as_given, values))
    if len(words) > _MOST_LISTED:
        return f"{len(words)} values, {words[0]} to {words[-1]}"
    return f"{{{', '.join(words)}}}" if len(words) > 1 else f"fixed at {words[0]}"


def time_unit(seconds: float) -> tuple[str, int]:
    units = (("days", 86400), ("h", 3600), ("min", 60))
    return next((unit for unit in units if seconds >= 2 * unit[1]), ("s", 1))


def time_span(low: float, high: float) -> str:
    unit, size = time_unit(high)
    decimals = int(high / size < 10)
    return f"{span(*(f'{end / size:,.{decimals}f}' for end in (low, high)))} {unit}"


def spelled_out(character: str) -> str:
    """For a character that the typeface lacks."""
    return f"[U+{ord(character):04X}]"
