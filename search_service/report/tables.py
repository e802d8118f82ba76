"""A report's tables. One for which the search has nothing is left out."""

from collections.abc import Iterator, Mapping, Sequence

from rewardtune.search_service.report import words
from rewardtune.search_service.report.content import Row, Table
from rewardtune.search_service.report.costs import cost_caption, costs_of
from rewardtune.search_service.report.facts import Facts
from rewardtune.search_service.report.methods import hardware_text
from rewardtune.search_service.report.score_tables import rival_titles, score_tables
from rewardtune.search_service.report.words import DASH, as_given, column_format, title_of
from rewardtune.search_service.schemas.record import SearchRecord
from rewardtune.search_service.schemas.searches import Trial
from rewardtune.search_service.search.ledger import metrics_of_trial

_MOST_TRIALS = 25


def tables_of(facts: Facts, record: SearchRecord) -> list[Table]:
    parts = _weights, score_tables, _verdicts, _costs, _effects, _choices, _front, _predictions
    return [*(table for part in parts for table in part(facts)), _provenance(facts, record)]


def _weights(facts: Facts) -> Iterator[Table]:
    plan, answer, best = facts.plan, facts.answer, facts.search.best
    columns: dict[str, Mapping[str, object]] = {}
    if not plan.is_one_trial:
        columns["Searched"] = {n: words.values_searched(plan, n) for n in plan.space | plan.params}
        columns["Baseline"] = next(iter(plan.rivals.values()))
    if answer:
        columns[facts.answer_title] = answer.weights | answer.params
    caption = f"The reward weights{' and other settings' * bool(plan.params)}."
    if raw := best and best.raw_weights:
        columns["Raw"] = {name: f"{weight:.3f}" for name, weight in raw.items()}
        caption += " Raw weights give the same gradient in a trainer that does not scale rewards."
    groups = [
        [[title_of(n), *(as_given(c.get(n, DASH)) for c in columns.values())] for n in names]
        for names in (plan.space, plan.params)
        if names
    ]
    if columns:
        yield Table("weights", caption, ["", *columns], groups, 1 + ("Searched" in columns))


def _verdicts(facts: Facts) -> Iterator[Table]:
    search, rows = facts.search, []
    verdicts = [verdict for verdict in (search.verdict, search.raw_verdict) if verdict]
    signed = column_format((end for each in verdicts for end in each.interval or ()), "+")
    for title, verdict in zip(rival_titles(facts), verdicts, strict=False):
        interval = f"[{', '.join(map(signed, verdict.interval))}]" if verdict.interval else DASH
        outcome = verdict.outcome.capitalize()
        rows.append([title, outcome, str(verdict.seeds), signed(verdict.gain), interval])
    covers_studies = all(verdict.covers_studies for verdict in verdicts if verdict.interval)
    if any(verdict.interval for verdict in verdicts):
        yield Table(
            "verdict",
            f"The winner's gain in {words.objective_title(facts.plan)}"
            f"{' on validation' * bool(facts.plan.training)}, paired over fresh seeds. "
            f"The interval covers the seeds{' and the draw of studies' * covers_studies}.",
            ["Against", "Verdict", "Seeds", "Gain", "95% interval"],
            [rows],
            text_columns=2,
        )


def _costs(facts: Facts) -> Iterator[Table]:
    if costs := costs_of(facts):
        score = column_format(cost.score for cost in costs)
        columns = {
            "Strategy": [cost.title + " (projected)" * cost.projected for cost in costs],
            "Trainings": [cost.trainings_text for cost in costs],
            "Time": [cost.time_text or DASH for cost in costs],
            words.objective_title(facts.plan): [score(cost.score) for cost in costs],
        }
        columns = {title: cells for title, cells in columns.items() if set(cells) != {DASH}}
        rows = list(zip(*columns.values(), strict=True))
        yield Table("cost", cost_caption(facts, costs), list(columns), [rows])


def _effects(facts: Facts) -> Iterator[Table]:
    if effects := facts.fitted_effects:
        sizes = [size for each in effects for size in (each.slope, each.standard_error)]
        signed, plain = column_format(sizes, "+"), column_format(sizes)
        rows = [
            [
                title_of(effect.metric),
                "doubling" if effect.per_doubling else f"+{as_given(effect.step)}",
                signed(effect.slope),
                plain(effect.standard_error),
            ]
            for effect in effects
        ]
        yield Table(
            "effects",
            f"The change in {words.objective_title(facts.plan)} with each weight, from one linear "
            f"fit to {facts.fitted_to}.",
            ["", "Per", "Change", "Standard error"],
            [rows],
            text_columns=2,
        )


def _choices(facts: Facts) -> Iterator[Table]:
    """A choice among words has no slope."""
    choices = [e for e in facts.analysis.param_effects if not (e.step or e.per_doubling)]
    mean = column_format(each.mean_score for choice in choices for each in choice.by_value)
    groups = [
        [
            [choice.metric, as_given(each.value), f"{each.trials:,}", mean(each.mean_score)]
            for each in choice.by_value
        ]
        for choice in choices
    ]
    if groups:
        title = words.objective_title(facts.plan)
        caption = f"The mean {title} with each choice, over {facts.fitted_to}."
        yield Table("choices", caption, ["Setting", "Value", "Trials", title], groups, 2)


def _front(facts: Facts) -> Iterator[Table]:
    names = list(facts.plan.goal.front_signs)
    if front := sorted(facts.search.front, key=lambda trial: -metrics_of_trial(trial)[names[0]]):
        columns = {title_of(n): [metrics_of_trial(trial)[n] for trial in front] for n in names}
        caption = "The Pareto front: the trials that no other beats on every one of these metrics."
        yield _trial_table(facts, "front", caption, front, columns)


def _predictions(facts: Facts) -> Iterator[Table]:
    if (match := facts.search.preview) and match.trials:
        trials = [facts.trials[each.trial - 1] for each in match.trials]
        columns: dict[str, list[float | None]] = {
            "Predicted": [each.objective for each in match.trials],
            "Trained": [each.score for each in match.trials],
        }
        title = words.objective_title(facts.plan)
        caption = f"Each trial's {title} as the preview predicted it, and as it was then trained."
        yield _trial_table(facts, "preview", caption, trials, columns)


def _trial_table(
    facts: Facts,
    name: str,
    caption: str,
    trials: Sequence[Trial],
    columns: Mapping[str, Sequence[float | None]],
) -> Table:
    """A page holds only so many, so they are then evenly spaced, from the first to the last."""
    axes, last = list(facts.plan.space | facts.plan.params), len(trials) - 1
    shown = sorted({round(last * step / (_MOST_TRIALS - 1)) for step in range(_MOST_TRIALS)})
    if len(shown) < len(trials):
        caption += f" These are {len(shown)} of {len(trials):,}, evenly spaced."
    formats = {title: column_format(values) for title, values in columns.items()}
    rows = [
        [
            str(trials[row].number),
            *(as_given(trials[row].combination.get(axis, 0)) for axis in axes),
            *(formats[title](values[row]) for title, values in columns.items()),
        ]
        for row in shown
    ]
    header = ["Trial", *map(title_of, axes), *columns]
    return Table(name, caption, header, [rows], spanned=("Weight", 1, len(facts.plan.space)))


def _provenance(facts: Facts, record: SearchRecord) -> Table:
    def versions(software: Mapping[str, object]) -> str:
        return ", ".join(f"{name} {version}" for name, version in software.items())

    plan = facts.plan
    rows: list[Row] = [["Search", f"{record.search}, launched {record.launched_at:%Y-%m-%d}"]]
    rows += [[f"Content id of the {name}", each] for name, each in record.content_ids.items()]
    for name, seeds in record.seeds.items():
        rows.append([f"Seed of the {name}", words.span(str(seeds[0]), str(seeds[-1]))])
    rows.append(["Launched with", versions(plan.software) or "versions that were not recorded"])
    if record.versions:
        rows.append(["Versions of the method", versions(record.versions)])
    rows += [[words.counted(h.trainings, "training"), hardware_text(h)] for h in record.hardware]
    if not (plan.training or plan.subject.is_recorded):
        rows.append(["The trainer's hardware", "not recorded"])
    return Table("record", "What identifies the search.", ["Item", "Value"], [rows], 2)
