"""Results as text for a terminal."""

from collections.abc import Iterable, Mapping, Sequence

from api.cli.import_report import show_dataset
from search_service.schemas.analysis import ComparedSearch, Comparison, Estimate, GridCost
from search_service.schemas.assets import Base, Dataset
from search_service.schemas.models import GeneratedReport, Interval, ModelEvaluation
from search_service.schemas.searches import Plan, Search
from trainer.metrics.names import CLINICAL_METRICS, METRICS
from trainer.results import Evaluation

Shown = Search | Dataset | Base | Estimate | Comparison | ModelEvaluation | GeneratedReport


def show(document: Shown, as_json: bool) -> None:
    if as_json:
        print(document.model_dump_json())
        return
    match document:
        case Search():
            _show_search(document)
        case Dataset():
            show_dataset(document)
        case Base():
            _show_base(document)
        case Estimate():
            _show_estimate(document)
        case Comparison():
            _show_comparison(document)
        case ModelEvaluation():
            _show_model_evaluation(document)
        case GeneratedReport():
            print(document.report, "", *document.notes, sep="\n")


def show_listing(
    datasets: Sequence[Dataset], bases: Sequence[Base], searches: Sequence[Search]
) -> None:
    if not datasets and not searches:
        print("Nothing here yet. Try `rewardtune demo`, or `rewardtune data add NAME PATH`.")
    _table(["Dataset", "Status", "Preset"], [[d.name, d.status, d.preset] for d in datasets])
    _table(["Base", "Status", "Dataset"], [[b.name, b.status, b.dataset] for b in bases])
    _table(
        ["Search", "Status", "What", "Best", "Trained", "Reused", "Name"],
        [
            [
                search.id,
                search.status,
                _describe(search.plan),
                _score(search.best.score, search.best.collapsed) if search.best else "-",
                str(search.cost.trained),
                str(search.cost.reused),
                search.name or "",
            ]
            for search in searches
        ],
    )


def weights_text(weights: Mapping[str, float], form: str = "") -> str:
    return " ".join(f"{name}={weight:{form}}" for name, weight in weights.items())


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"


def _show_search(search: Search) -> None:
    notes, is_one_trial = list(search.notes), search.cost.grid_size == 1
    if search.all_collapsed:
        print(notes.pop(0), end="\n\n")
    print(f"Search {search.id}, {_describe(search.plan)}: {search.status}. {search.error or ''}")
    if search.answer_budget and search.status != "finished":
        print("This is its answer from when it last finished.")
        if leader := search.leader:
            print(f"Its leader now: {leader.score:.4f} at {weights_text(leader.weights)}")
    if best := search.best:
        print(f"{'Weights' if is_one_trial else 'Best weights'}: {weights_text(best.weights)}")
        print(f"{'Objective' if search.plan.objective else 'Score'}: {best.score:.4f}")
        if best.reported:
            print(f"The runner returned: {weights_text(best.reported, '.4g')}")
        if best.raw_weights:
            raw = weights_text(best.raw_weights, ".3g")
            print(f"For a trainer that does not rescale metrics: {raw}")
        if best.model:
            print(f"Model: {best.model}")
    if blend := search.best_blend:
        mix = weights_text(blend.mix, ".3g")
        print(f"Best blend (shares of experts, not reward weights): {mix}")
        print(f"Blended model: {blend.model}")
    cost = search.cost
    others = {"blended": cost.blended, "failed": cost.failed}
    counts = "".join(f", {count} {name}" for name, count in others.items() if count)
    grid = "" if is_one_trial else f" The grid has {cost.grid_size:,} combinations."
    print(
        f"Cost: {cost.trained} trained, {cost.reused} reused{counts}, {duration(cost.seconds)} of "
        f"runner time, {duration(search.seconds_elapsed)} elapsed.{grid}\n"
    )
    if baselines := search.baselines:
        models = {
            "Trial" if is_one_trial else "Winner": best,
            "Best blend": blend,
            "Base": baselines.base,
            "Constant report": baselines.constant_report,
        }
        _evaluations(
            (f"{name}, {split}", getattr(model, split, None))
            for split in ("validation", "test")
            for name, model in models.items()
        )
    for note in filter(None, (*notes, search.outdated)):
        print(note)


def _show_base(base: Base) -> None:
    assert base.summary is not None
    print(f"Base {base.name}: {base.settings.model}, {base.summary.parameters:,} parameters.\n")
    _evaluations([("Validation", base.validation)])


def _show_estimate(estimate: Estimate) -> None:
    print(f"Dry run of {_describe(estimate.plan)}. Nothing was started.")
    print(f"Trials: {_span(estimate.fewest_trials, estimate.most_trials)}")
    print(f"New trainings: {_span(estimate.fewest_trainings, estimate.most_trainings)}")
    print(f"Grid: {estimate.grid_size:,} combinations")
    if estimate.fewest_seconds is not None and estimate.most_seconds is not None:
        basis = "stored trials" if estimate.measured else "the base's pretraining"
        span = _span(duration(estimate.fewest_seconds), duration(estimate.most_seconds))
        print(f"Time: {span} on {estimate.workers} workers, projected from {basis}")
    if estimate.refusal:
        print(f"It would be refused. {estimate.refusal}")


def _show_comparison(comparison: Comparison) -> None:
    columns = [
        {
            "Search": search.id,
            "Strategy": search.strategy + " on blends" * search.blend,
            "Status": search.status + ", cut short" * search.cut_short,
            "Data": "synthetic" if search.synthetic else "-",
            **{f"Weight of {name}": str(w) for name, w in (search.weights or {}).items()},
            "Best on validation": _score(search.score, search.collapsed),
            "Its Score on test": _score(search.test_score),
            "Gap to the grid's best": _score(search.gap_to_grid),
            "Trainings if alone": str(search.trainings_alone),
            "  trained": str(search.trained),
            "  reused": str(search.reused),
            "Blends": str(search.blended),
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
    _table(header, [row for row in rows if set(row[1:]) != {"-"}])
    for search in comparison.searches:
        if search.not_comparable:
            print(f"Search {search.id} is not comparable. {search.not_comparable}")


def _confirmation_rows(search: ComparedSearch) -> dict[str, str]:
    rows = {}
    if cost := search.confirmation:
        rows["Confirmation's trainings"] = f"{cost.scored}{_failures(cost.failed)}"
        rows["Confirmation's runner time"] = (
            f"{duration(cost.seconds_alone)} ({duration(cost.seconds_paid)} paid)"
        )
    if verdict := search.verdict:
        gain = "" if verdict.gain is None else f" ({verdict.gain:+.4f})"
        rows["Verdict"] = verdict.outcome + gain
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


def _show_model_evaluation(result: ModelEvaluation) -> None:
    def cell(interval: Interval, sign: str = "") -> str:
        return f"{interval.value:{sign}.4f} [{interval.low:{sign}.3f}, {interval.high:{sign}.3f}]"

    model, evaluation = result.model, result.evaluation
    title = f"Base {model.base}"
    if model.weights:
        title = f"{model.kind.title()} {model.search}/{model.trial} ({weights_text(model.weights)})"
    print(
        f"{title} on {result.studies:,} {result.split} studies of {model.dataset}, with beam "
        f"{model.decoding.beam}: {evaluation.distinct_reports:,} distinct reports, "
        f"image gain {evaluation.image_gain:.3f}.\n"
    )
    columns = {"Model": (result.metrics, "")}
    for name, yardstick in (("base", result.base), ("constant report", result.constant_report)):
        if yardstick:
            columns[f"Gain over {name}"] = (yardstick.gain, "+")
    columns["Constant report"] = (result.constant_report.metrics, "")
    rows = [
        [metric, *(cell(intervals[metric], sign) for intervals, sign in columns.values())]
        for metric in ("score", *METRICS, *CLINICAL_METRICS)
    ]
    normal = evaluation.always_normal or {}
    rows = [[*row, _score(normal.get(row[0]))] for row in rows]
    _table(["", *columns, "Always normal"], rows)
    print(*result.notes, sep="\n")


def _evaluations(models: Iterable[tuple[str, Evaluation | None]]) -> None:
    rows = [(name, evaluation) for name, evaluation in models if evaluation]
    _table(
        ["", "Score", *METRICS, "Distinct", "Image gain"],
        [
            [
                name,
                _score(evaluation.score, evaluation.collapsed),
                *(f"{getattr(evaluation, metric):.3f}" for metric in METRICS),
                str(evaluation.distinct_reports),
                "-" if evaluation.image_gain is None else f"{evaluation.image_gain:.3f}",
            ]
            for name, evaluation in rows
        ],
    )
    _clinical(rows)


def _clinical(rows: Sequence[tuple[str, Evaluation]]) -> None:
    def cell(metrics: Mapping[str, float], average: str) -> str:
        names = [f"{average}_{ratio}" for ratio in ("precision", "recall", "f1")]
        return " ".join(f"{metrics[name]:.3f}" for name in names)

    averages = ("clinical", "clinical_macro", "findings")
    _table(
        ["Precision, recall, F1", "Micro", "Macro", "Findings alone", "Always normal, micro"],
        [
            [name, *(cell(vars(each), average) for average in averages), cell(normal, "clinical")]
            for name, each in rows
            if (normal := each.always_normal)
        ],
    )


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Plain columns that never wrap or clip, so ids and figures can be copied and piped."""
    if rows:
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        for row in (header, *rows):
            print("  ".join(map(str.ljust, row, widths)).rstrip())
        print()


def _describe(plan: Plan) -> str:
    subject = plan.training.base if plan.training else "a table"
    if plan.runner:
        subject = f"{plan.runner.name} (version {plan.runner.version})"
    if plan.is_one_trial:
        return f"one trial of {subject}"
    return f"{plan.strategy} on {'blends of ' * plan.blend}{subject}"


def _score(score: float | None, collapsed: bool = False) -> str:
    return "-" if score is None else f"{score:.4f}{' collapsed' * collapsed}"


def _span(low: object, high: object) -> str:
    return str(low) if low == high else f"{low} to {high}"
