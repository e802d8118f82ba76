"""A report's figures. One for which the search has nothing is left out."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator, NullFormatter

from rewardtune.search_service.report import words
from rewardtune.search_service.report.canvas import (
    BLUE,
    COLUMN,
    GREEN,
    GREY,
    ORANGE,
    PAGE,
    images_of,
    label,
    new_canvas,
    paper_style,
)
from rewardtune.search_service.report.content import Figure
from rewardtune.search_service.report.costs import cost_caption, costs_of
from rewardtune.search_service.report.facts import Facts
from rewardtune.search_service.schemas.analysis import CurveStep, TradeOffPoint
from rewardtune.search_service.schemas.searches import Trial

_MOST_VECTOR_POINTS = 2000
_HOLLOW = {"facecolors": "none", "linewidths": 0.6}
_MARKERS: dict[str, dict[str, Any]] = {
    "Trial": {"color": "0.45", "s": 13, "linewidths": 0, "zorder": 3},
    "Breaks a limit": {"edgecolors": "0.45", "s": 13, **_HOLLOW},
    "Collapsed": {"color": GREY, "marker": "x", "s": 11, "linewidths": 0.7},
    "Imported": {"edgecolors": GREEN, "marker": "s", "s": 10, **_HOLLOW},
    "On the front": {"color": BLUE, "s": 18, "linewidths": 0, "zorder": 3},
}
_ANSWER: dict[str, Any] = {"color": ORANGE, "marker": "*", "s": 80, "linewidths": 0, "zorder": 4}


class _Drawing(NamedTuple):
    name: str
    caption: str
    canvas: Canvas
    is_wide: bool = False


class _Point(NamedTuple):
    trial: int
    kind: str
    x: float
    y: float


def figures_of(facts: Facts) -> list[Figure]:
    with paper_style():
        return [
            Figure(name, caption, images_of(canvas, facts.marks), is_wide)
            for draw in (_progress, _cost, _effects, _front)
            for name, caption, canvas, is_wide in draw(facts)
        ]


def _progress(facts: Facts) -> Iterator[_Drawing]:
    apart = ("blends", "confirmation", "history")
    scored = [(t, t.score) for t in facts.trials if t.stage not in apart and t.score is not None]
    if len(scored) < 2:
        return
    canvas, title = new_canvas(2.6), words.objective_title(facts.plan)
    axes = canvas.subplots()
    points = [
        _Point(trial.number, _kind(trial, bool(trial.unmet)), count, score)
        for count, (trial, score) in enumerate(scored, 1)
    ]
    _steps(axes, facts.analysis.curve, "Best so far", color=BLUE, zorder=2.5)
    if facts.greedy:
        _steps(axes, facts.greedy.curve, "Greedy's best", color=GREEN, linestyle="-.", linewidth=1)
    _scatter(axes, facts, points)
    if facts.cost.grid.score is not None and not facts.search.exhaustive:
        axes.axhline(facts.cost.grid.score, color="black", ls=":", lw=0.8, label="Grid's best")
    low, high = axes.get_ylim()
    # A level far below the trials would flatten them.
    if (baselines := facts.search.baselines) and baselines.base_score > low - 2 * (high - low):
        axes.axhline(baselines.base_score, color="black", ls="--", lw=0.7, label="Pretrained")
    axes.set(xlabel="Trainings", ylabel=label(title) + " on validation" * bool(facts.base))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    canvas.legend(loc="outside lower center", ncols=3)
    caption = f"Each training's {title}, in the order of the search."
    if facts.cost.why_not_highest:
        caption += f" {facts.cost.why_not_highest}"
    caption += " The experts come first, and blends are not shown." * facts.plan.blend
    yield _Drawing("progress", caption, canvas)


def _cost(facts: Facts) -> Iterator[_Drawing]:
    if len(costs := costs_of(facts)) < 2:
        return
    canvas = new_canvas(0.55 + 0.42 * len(costs))
    axes = canvas.subplots()
    for row, cost in enumerate(costs):
        colour, (fewest, most) = GREY if row else BLUE, cost.trainings
        axes.plot([1, fewest], [row, row], color=colour, ls=":" if cost.projected else "-", lw=1.6)
        face = "white" if cost.projected else colour
        axes.plot([fewest, most], [row, row], "o-", color=colour, markerfacecolor=face, ms=5)
        time = f" ({cost.time_text})" if cost.time_text else ""
        text = f"{cost.title}: {cost.trainings_text}{time}{', projected' * cost.projected}"
        axes.annotate(text, (1, row), (0, 6), textcoords="offset points", size=8.5)
    end = 1.3 * max(10, *(cost.trainings[1] for cost in costs))
    axes.set(xscale="log", xlim=(0.9, end), ylim=(len(costs) - 0.6, -0.6), yticks=[])
    axes.xaxis.set_major_formatter(
        lambda count, _: f"{count:,.0f}" if count < 1e6 else f"{count:g}"
    )
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("Trainings (log scale)")
    axes.spines["left"].set_visible(False)
    yield _Drawing("cost", cost_caption(facts, costs), canvas)


def _effects(facts: Facts) -> Iterator[_Drawing]:
    if not (effects := facts.fitted_effects):
        return
    canvas, title = new_canvas(0.75 + 0.21 * len(effects)), words.objective_title(facts.plan)
    axes = canvas.subplots()
    axes.axvline(0, color="black", linewidth=0.6)
    # Slopes have different units, and their changes over the values tried do not.
    changes = [(effect.slope or 0) * (effect.steps or 0) for effect in effects]
    margins = [(effect.margin or 0) * (effect.steps or 0) for effect in effects]
    axes.errorbar(changes, range(len(effects)), xerr=margins, fmt="o", color=BLUE, ms=4, lw=1)
    change = "Predicted change" if facts.plan.blend else "Change"
    axes.set(xlabel=f"{change} in {label(title)}", ylim=(len(effects) - 0.5, -0.5))
    axes.locator_params("x", nbins=5)
    axes.grid(axis="x")
    axes.set_yticks(range(len(effects)), [label(words.title_of(each.metric)) for each in effects])
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)
    caption = (
        f"The change in {title} from each weight's lowest value tried to its highest, by one "
        f"linear fit to {facts.fitted_to}."
    )
    yield _Drawing("effects", caption + " Bars are 95% intervals." * any(margins), canvas)


def _front(facts: Facts) -> Iterator[_Drawing]:
    if not (trade_off := facts.analysis.trade_off):
        return
    signs = facts.plan.goal.front_signs
    titles = [label(words.title_of(n)) + " (less is better)" * (signs[n] < 0) for n in signs]
    pairs = list(itertools.combinations(range(len(signs)), 2))
    canvas = new_canvas(2.7, COLUMN if len(pairs) == 1 else PAGE)
    panels = canvas.subplots(1, len(pairs), squeeze=False)[0]
    for axes, (x, y) in zip(panels, pairs, strict=True):
        points = [_Point(p.trial, _kind_in_front(p), p.values[x], p.values[y]) for p in trade_off]
        front = sorted((p.x, p.y) for p in points if p.kind == "On the front")
        if front and len(pairs) == 1:
            axes.plot(*zip(*front, strict=True), color=BLUE, linewidth=0.8)
        _scatter(axes, facts, points)
        axes.set(xlabel=titles[x], ylabel=titles[y])
        axes.locator_params(nbins=5)
        axes.grid()
    legend = panels[0].get_legend_handles_labels()
    canvas.legend(*legend, loc="outside lower center", ncols=3 * len(pairs))
    caption = f"The trade-off between {words.listed(list(map(words.title_of, signs)))}."
    caption += " Trials off the front are an even sample." * (len(trade_off) < _contenders(facts))
    yield _Drawing("front", caption, canvas, is_wide=len(pairs) > 1)


def _contenders(facts: Facts) -> int:
    return sum(trial.stage == "search" and trial.score is not None for trial in facts.trials)


def _kind(trial: Trial | TradeOffPoint, breaks_a_limit: bool) -> str:
    return "Collapsed" if trial.collapsed else "Breaks a limit" if breaks_a_limit else "Trial"


def _kind_in_front(point: TradeOffPoint) -> str:
    if point.on_front or point.imported:
        return "On the front" if point.on_front else "Imported"
    return _kind(point, point.breaks_a_limit)


def _scatter(axes: Axes, facts: Facts, points: Sequence[_Point]) -> None:
    for kind, marker in _MARKERS.items():
        if places := [(point.x, point.y) for point in points if point.kind == kind]:
            is_cloud = len(places) > _MOST_VECTOR_POINTS
            axes.scatter(*zip(*places, strict=True), label=kind, rasterized=is_cloud, **marker)
    for point in points:
        if point.trial == facts.answer_number:
            axes.scatter(point.x, point.y, label=facts.answer_title, **_ANSWER)


def _steps(axes: Axes, curve: Sequence[CurveStep], title: str, **style: Any) -> None:
    if curve:
        counts, scores = [step.trials for step in curve], [step.score for step in curve]
        axes.step(counts, scores, where="post", label=title, **style)
