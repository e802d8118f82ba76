"""Results as text for a terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rewardtune.api.cli.comparison_table import show_comparison
from rewardtune.api.cli.import_report import show_dataset
from rewardtune.api.cli.paired_display import show_paired_test
from rewardtune.api.cli.text import (
    combination_text,
    duration,
    print_table,
    score_text,
    weights_text,
)
from rewardtune.search_service.runners.base import metrics_of
from rewardtune.search_service.schemas.analysis import Comparison, Estimate
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.models import (
    GeneratedReport,
    Interval,
    Model,
    ModelEvaluation,
)
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.schemas.searches import Search
from rewardtune.trainer.metrics.names import CLINICAL_METRICS, METRICS
from rewardtune.trainer.results import Evaluation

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
            show_comparison(document)
        case ModelEvaluation():
            _show_model_evaluation(document)
        case GeneratedReport():
            print(document.report, "", *document.notes, sep="\n")


def show_listing(
    datasets: Sequence[Dataset], bases: Sequence[Base], searches: Sequence[Search]
) -> None:
    print_table(["Dataset", "Status", "Preset"], [[d.name, d.status, d.preset] for d in datasets])
    print_table(["Base", "Status", "Dataset"], [[b.name, b.status, b.dataset] for b in bases])
    print_table(
        ["Search", "Status", "What", "Best", "Trained", "Reused", "Name"],
        [
            [
                search.id,
                search.status,
                _describe(search.plan),
                score_text(search.best.score, search.best.collapsed) if search.best else "-",
                str(search.cost.trained),
                str(search.cost.reused),
                search.name or "",
            ]
            for search in searches
        ],
    )


def _show_search(search: Search) -> None:
    notes, is_one_trial = list(search.notes), search.plan.is_one_trial
    if search.all_collapsed or search.closest:
        print(notes.pop(0), end="\n\n")
    print(f"Search {search.id}, {_describe(search.plan)}: {search.status}. {search.error or ''}")
    if search.answer_budget and search.status != "finished":
        print("This is its answer from when it last finished.")
        if leader := search.leader:
            where = combination_text(leader.weights, leader.params)
            print(f"Its leader now: {leader.score:.4f} at {where}")
    if best := search.best:
        print(f"{'Weights' if is_one_trial else 'Best weights'}: {weights_text(best.weights)}")
        if best.params:
            print(f"Settings: {weights_text(best.params)}")
        print(f"{'Objective' if search.plan.objective else 'Score'}: {best.score:.4f}")
        if best.reported:
            print(f"The runner returned: {weights_text(best.reported, '.4g')}")
        if best.raw_weights:
            raw = weights_text(best.raw_weights, ".3g")
            print(f"For a trainer that does not rescale metrics: {raw}")
        if best.model:
            print(f"Model: {best.model}")
    if closest := search.closest:
        print(f"Closest: {combination_text(closest.weights, closest.params)}")
    if search.limits:
        bounds = (f"{each.metric}{each.relation}{each.bound:.4g}" for each in search.limits)
        print(f"Limits: {', '.join(bounds)}")
    if blend := search.best_blend:
        mix = weights_text(blend.mix, ".3g")
        print(f"Best blend (shares of experts, not reward weights): {mix}")
        print(f"Blended model: {blend.model}")
    cost = search.cost
    others = {"blended": cost.blended, "failed": cost.failed, "imported": cost.imported}
    counts = "".join(f", {count} {name}" for name, count in others.items() if count)
    grid = (
        ""
        if is_one_trial or search.plan.ranges
        else f" The grid has {cost.grid_size:,} combinations."
    )
    print(
        f"Cost: {cost.trained} trained, {cost.reused} reused{counts}, {duration(cost.seconds)} of "
        f"runner time, {duration(search.seconds_elapsed)} elapsed.{grid}\n"
    )
    _show_front(search)
    if search.status == "waiting":
        print(f"It waits for you: `rewardtune ask {search.id}` gives a trial to run.")
    if baselines := search.baselines:
        models = {
            "Trial" if is_one_trial else "Winner": best,
            "Best blend": blend,
            "Base": baselines.base,
            "Constant report": baselines.constant_report,
            "Retrieval": baselines.retrieval,
        }
        _evaluations(
            (f"{name}, {split}", getattr(model, split, None))
            # Whoever trains one set of weights after another would choose among them by test.
            for split in (("validation",) if is_one_trial else ("validation", "test"))
            for name, model in models.items()
        )
    if is_one_trial and best and best.test:
        notes.append(f"Once you have chosen: `rewardtune evaluate {search.id} --split test`")
    for note in filter(None, (*notes, search.outdated)):
        print(note)


def _show_front(search: Search) -> None:
    names = list(search.plan.goal.front_signs)
    rows = [(metrics_of(t.score, t.validation, t.reported), t) for t in search.front]
    print_table(
        ["Front: trial", *names, "Weights"],
        [
            [
                str(trial.number),
                *(f"{metrics[name]:.4g}" for name in names),
                combination_text(trial.weights, trial.params),
            ]
            for metrics, trial in sorted(rows, key=lambda row: row[0][names[0]], reverse=True)
        ],
    )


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
    for reading in estimate.plan.readings:
        print(reading)
    if estimate.refusal:
        print(f"It would be refused. {estimate.refusal}")


def _show_model_evaluation(result: ModelEvaluation) -> None:
    def cell(interval: Interval, sign: str = "") -> str:
        return f"{interval.value:{sign}.4f} [{interval.low:{sign}.3f}, {interval.high:{sign}.3f}]"

    model, evaluation = result.model, result.evaluation
    title = _model_title(model)
    print(
        f"{title} on {result.studies:,} {result.split} studies of {model.dataset}, with beam "
        f"{model.decoding.beam}: {evaluation.distinct_reports:,} distinct reports, "
        f"image gain {evaluation.image_gain:.3f}.\n"
    )
    baselines = {"constant report": result.constant_report, "retrieval": result.retrieval}
    scores = {name.capitalize(): each.metrics for name, each in baselines.items() if each}
    scores = {"Model": result.metrics} | scores
    yardsticks = {"base": result.base} | baselines
    gains = {f"Gain over {name}": each.gain for name, each in yardsticks.items() if each}
    metrics = "score", *METRICS, *CLINICAL_METRICS, *(evaluation.own_rewards or ())
    normal = evaluation.always_normal or {}
    print_table(
        ["", *scores, "Always normal"],
        [
            [name, *(cell(each[name]) for each in scores.values()), score_text(normal.get(name))]
            for name in metrics
        ],
    )
    print_table(
        ["", *gains],
        [[name, *(cell(each[name], "+") for each in gains.values())] for name in metrics],
    )
    if rival := result.against:
        show_paired_test(title, _model_title(rival.model), rival)
    print(*result.notes, sep="\n")


def _model_title(model: Model) -> str:
    if model.weights:
        return f"{model.kind.title()} {model.search}/{model.trial} ({weights_text(model.weights)})"
    return f"Base {model.base}"


def _evaluations(models: Iterable[tuple[str, Evaluation | None]]) -> None:
    rows = [(name, evaluation) for name, evaluation in models if evaluation]
    own = list(dict.fromkeys(name for _, each in rows for name in each.own_rewards or ()))
    print_table(
        ["", "Score", *METRICS, *own, "Distinct", "Image gain"],
        [
            [
                name,
                score_text(evaluation.score, evaluation.collapsed),
                *(f"{getattr(evaluation, metric):.3f}" for metric in METRICS),
                *(score_text((evaluation.own_rewards or {}).get(reward)) for reward in own),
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
    print_table(
        ["Precision, recall, F1", "Micro", "Macro", "Findings alone", "Always normal, micro"],
        [
            [name, *(cell(vars(each), average) for average in averages), cell(normal, "clinical")]
            for name, each in rows
            if (normal := each.always_normal)
        ],
    )


def _describe(plan: Plan) -> str:
    subject = plan.subject.title
    if plan.is_one_trial:
        return f"one trial of {subject}"
    return f"{plan.strategy} on {'blends of ' * plan.blend}{subject}"


def _span(low: object, high: object) -> str:
    return str(low) if low == high else f"{low} to {high}"
