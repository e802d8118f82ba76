"""Searches side by side, each costed both as it was paid and as if it had run alone."""

from collections.abc import Sequence

from sqlalchemy import Connection

from search_service.analysis import best_so_far
from search_service.schemas.analysis import ComparedSearch, Comparison, GridCost
from search_service.schemas.searches import Plan, Search
from search_service.store import history, searches
from search_service.strategies.stages import space_of


def compare(db: Connection, search_ids: Sequence[str]) -> Comparison:
    found = [searches.get(db, search_id) for search_id in dict.fromkeys(search_ids)]
    compared = [_compared(db, search, found[0]) for search in found]
    comparable = not any(search.not_comparable for search in compared)
    return Comparison(comparable=comparable, searches=compared)


def _compared(db: Connection, search: Search, first: Search) -> ComparedSearch:
    trials = history.scores_of(db, search.id)
    training_seconds = [trial.seconds for trial in trials if trial.stage != "blends"]
    grid = _grid_cost(db, search, training_seconds)
    best, cost = search.best, search.cost
    return ComparedSearch(
        id=search.id,
        name=search.name,
        strategy=search.plan.strategy,
        blend=search.plan.blend,
        synthetic=bool(search.plan.training and search.plan.training.synthetic),
        plan=search.plan,
        status=search.status,
        weights=best and best.weights,
        score=best.score if best else None,
        test_score=best.test.score if best and best.test else None,
        collapsed=bool(best and best.collapsed),
        trained=cost.trained,
        reused=cost.reused,
        blended=cost.blended,
        trainings_alone=cost.trained + cost.reused,
        seconds_paid=cost.seconds,
        seconds_alone=cost.seconds_alone,
        seconds_saved=cost.seconds_alone - cost.seconds,
        grid=grid,
        gap_to_grid=grid.score - best.score if best and grid.score is not None else None,
        not_comparable=_difference(search.plan, first.plan),
        curve=best_so_far(trials),
    )


def _grid_cost(db: Connection, search: Search, training_seconds: Sequence[float]) -> GridCost:
    space = space_of(search.plan)
    cost = GridCost(size=space.size, trials=space.distinct_size, seconds=None, projected=True)
    if (grid := searches.whole_grid(db, search.plan)) and grid.best:
        trials = history.scores_of(db, grid.id)
        cost.seconds = sum(trial.seconds for trial in trials if trial.stage == "search")
        cost.projected, cost.search, cost.score = False, grid.id, grid.best.score
    elif training_seconds:
        cost.seconds = cost.trials * sum(training_seconds) / len(training_seconds)
    return cost


def _difference(plan: Plan, first: Plan) -> str | None:
    def what_sets_scores(of: Plan) -> dict[str, object]:
        training = of.training
        return {
            "base or table": training.base_id if training else of.table_id,
            "runner": of.runner and (of.runner.target, of.runner.version),
            "recipe": training and training.recipe,
            "decoding": training and training.decoding,
            "objective": of.objective,
        }

    ours, theirs = what_sets_scores(plan), what_sets_scores(first)
    different = next((name for name in ours if ours[name] != theirs[name]), None)
    return different and f"Its {different} differs from the first search's."
