"""A comparison as text, with a column per search."""

from rewardtune.api.cli.text import duration, print_table, score_text
from rewardtune.search_service.schemas.analysis import ComparedSearch, Comparison, GridCost


def show_comparison(comparison: Comparison) -> None:
    columns = [
        {
            "Search": search.id,
            "Strategy": search.strategy + " on blends" * search.blend,
            "Status": search.status + ", cut short" * search.cut_short,
            "Data": "synthetic" if search.synthetic else "-",
            **{f"Weight of {name}": str(w) for name, w in (search.weights or {}).items()},
            **{f"Setting {name}": str(value) for name, value in search.params.items()},
            "Limits": ", ".join(map(str, search.plan.require)) or "-",
            "Best on validation": (
                "none within the limits"
                if search.none_within_limits
                else score_text(search.score, search.collapsed)
            ),
            "Trials on the front": str(search.front_size or "-"),
            "Its Score on test": score_text(search.test_score, search.collapsed_on_test),
            "Gap to the grid's best": score_text(search.gap_to_grid),
            "Trainings if alone": str(search.trainings_alone),
            "  trained": str(search.trained),
            "  reused": str(search.reused),
            "Blends": str(search.blended),
            "Imported runs": str(search.imported or "-"),
            "Failed": str(search.failed or "-"),
            "Runner time if alone": duration(search.seconds_alone),
            "  paid": duration(search.seconds_paid),
            "  saved by the memo": duration(search.seconds_saved),
            **_confirmation_rows(search),
            **_grid_rows(search.grid),
        }
        for search in comparison.searches
    ]
    labels = dict.fromkeys(label for column in columns for label in column)
    header, *rows = ([label, *(column.get(label, "-") for column in columns)] for label in labels)
    print_table(header, [row for row in rows if set(row[1:]) != {"-"}])
    for search in comparison.searches:
        if search.why_not_highest:
            highest = f"Search {search.id} scored up to {search.curve[-1].score:.4f}."
            print(highest, search.why_not_highest)
        if search.not_comparable:
            print(f"Search {search.id} is not comparable. {search.not_comparable}")


def _confirmation_rows(search: ComparedSearch) -> dict[str, str]:
    rows = {}
    if cost := search.confirmation:
        rows["Confirmation's trainings"] = f"{cost.scored}{_failures(cost.failed)}"
        rows["Confirmation's runner time"] = (
            f"{duration(cost.seconds_alone)} ({duration(cost.seconds_paid)} paid)"
        )
    verdicts = {"Verdict": search.verdict, "  against equal raw weights": search.raw_verdict}
    for title, verdict in verdicts.items():
        if verdict:
            gain = "" if verdict.gain is None else f" ({verdict.gain:+.4f})"
            rows[title] = verdict.outcome + gain
    return rows


def _grid_rows(grid: GridCost) -> dict[str, str]:
    if grid.state == "no grid":
        return {}
    progress = f": {grid.scored:,} scored{_failures(grid.failed)}"
    rows = {
        "Grid": grid.state + progress * (grid.state not in ("whole", "not run")),
        "Grid's distinct trials": f"{grid.trials:,}",
    }
    if grid.seconds is not None:
        rows["Grid's runner time"] = duration(grid.seconds) + " (projected)" * grid.projected
    return rows


def _failures(count: int) -> str:
    return f", {count} failed" if count else ""
