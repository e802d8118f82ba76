"""Searches side by side, each costed both as it was paid and as if it had run alone."""

from collections.abc import Sequence
from typing import get_args

from sqlalchemy import Connection

from rewardtune.search_service.schemas.analysis import (
    ComparedSearch,
    Comparison,
    CurveStep,
    GridCost,
    GridState,
    Tally,
)
from rewardtune.search_service.schemas.plans import space_of, strategy_of
from rewardtune.search_service.schemas.searches import ACTIVE, Search
from rewardtune.search_service.store import history, searches
from rewardtune.search_service.store.naming import search_id_of
from rewardtune.search_service.strategies.base import Stage
from rewardtune.search_service.views.analysis import best_so_far

_FINDING = [stage for stage in get_args(Stage) if stage not in ("confirmation", "history")]


def compare(db: Connection, search_ids: Sequence[str]) -> Comparison:
    ids = (search_id_of(db, each) for each in search_ids)
    found = [searches.get(db, search_id) for search_id in dict.fromkeys(ids)]
    compared = [_compared(db, search, found[0]) for search in found]
    comparable = not any(search.not_comparable for search in compared)
    return Comparison(comparable=comparable, searches=compared)


def _compared(db: Connection, search: Search, first: Search) -> ComparedSearch:
    plan, best = search.plan, search.best
    cost = history.tally(db, search.id, _FINDING)
    confirmation = history.tally(db, search.id, ["confirmation"])
    grid = _grid_cost(db, search)
    is_grid = plan.strategy == "grid" and not plan.is_one_trial and not plan.blend
    differs = plan.scores_otherwise(first.plan)
    curve = best_so_far(history.scores_of(db, search.id))
    return ComparedSearch(
        id=search.id,
        name=search.name,
        strategy="train" if plan.is_one_trial else plan.strategy,
        blend=search.plan.blend,
        synthetic=bool(search.plan.training and search.plan.training.synthetic),
        plan=search.plan,
        status=search.status,
        weights=best and best.weights,
        params=best.params if best else {},
        score=best.score if best else None,
        test_score=best.test.score if best and best.test else None,
        collapsed=bool(best and best.collapsed),
        collapsed_on_test=bool(best and "test" in best.collapsed_on),
        why_not_highest=_why_not_highest(search, curve),
        none_within_limits=search.closest is not None,
        front_size=len(search.front),
        imported=search.cost.imported,
        cut_short=is_grid and _grid_state(search, cost) == "cut short",
        trained=cost.trained,
        reused=cost.reused,
        blended=cost.blended,
        failed=cost.failed,
        trainings_alone=cost.trained + cost.reused,
        seconds_paid=cost.seconds_paid,
        seconds_alone=cost.seconds_alone,
        seconds_saved=cost.seconds_alone - cost.seconds_paid,
        confirmation=confirmation if plan.confirm or confirmation.scored else None,
        verdict=search.verdict,
        raw_verdict=search.raw_verdict,
        grid=grid,
        gap_to_grid=grid.score - best.score if best and grid.score is not None else None,
        not_comparable=differs and f"Its {differs} differs from the first search's.",
        curve=curve,
    )


def _why_not_highest(search: Search, curve: Sequence[CurveStep]) -> str | None:
    if not (search.best and curve) or curve[-1].score == search.best.score:
        return None
    if search.status != "finished":
        return "The winner is from when the search last finished."
    return strategy_of(search.plan).note_on_ranking


def _grid_cost(db: Connection, search: Search) -> GridCost:
    space = space_of(search.plan)
    cost = GridCost(state="no grid", size=space.size, trials=space.distinct_size)
    if search.plan.is_one_trial:
        return cost
    cost.state = "not run"
    if furthest := _furthest_grid(db, search):
        grid, tally = furthest
        cost.state, cost.search = _grid_state(grid, tally), grid.id
        cost.scored, cost.failed = tally.scored, tally.failed
        if cost.state in ("whole", "with failures") and tally.scored:
            best = grid.leader or grid.best
            cost.seconds, cost.score = tally.seconds_alone, best.score if best else None
            return cost
    cost.projected = True
    if mean := history.mean_training_seconds(db, search.id):
        cost.seconds = cost.trials * mean
    return cost


def _furthest_grid(db: Connection, search: Search) -> tuple[Search, Tally] | None:
    # Under other limits, a grid's best is the best of other trials.
    alike = searches.grids_like(db, search.plan)
    grids = [grid for grid in alike if grid.plan.require == search.plan.require]
    largest = max(grids, key=_of_all_stages, default=None)
    to_match = _tried(history.tally(db, largest.id, ["search"])) if largest else 0
    found = []
    for grid in grids:
        # A whole grid has one trial fewer than another whose baseline lies outside the space.
        if _of_all_stages(grid) < to_match - 1:
            continue
        tally = history.tally(db, grid.id, ["search"])
        if tally.scored == _whole(grid):
            return grid, tally
        found.append((grid, tally))
    return max(found, key=lambda each: (_tried(each[1]), each[1].scored), default=None)


def _of_all_stages(grid: Search) -> int:
    """No fewer trials than it tried, and known without a tally."""
    return grid.cost.trained + grid.cost.reused + grid.cost.failed


def _grid_state(grid: Search, tally: Tally) -> GridState:
    if _tried(tally) < _whole(grid):
        return "under way" if grid.status in (*ACTIVE, "waiting") else "cut short"
    return "with failures" if tally.failed else "whole"


def _whole(grid: Search) -> int:
    """Its distinct trials, with a baseline that lies outside its space."""
    return strategy_of(grid.plan).bounds()[1]


def _tried(tally: Tally) -> int:
    return tally.scored + tally.failed
