"""The answer's metrics, beside those of what it should beat."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rewardtune.search_service.report import words
from rewardtune.search_service.report.content import Table
from rewardtune.search_service.report.facts import Facts
from rewardtune.search_service.runners.base import metrics_of
from rewardtune.search_service.schemas.plans import space_of
from rewardtune.search_service.schemas.searches import CONTENDING, Best, Trial
from rewardtune.trainer.metrics.names import METRICS

_TEXT_METRICS = (*METRICS, "score")
_BESIDE_THEM = ("clinical_f1", "clinical_macro_f1", "findings_f1", "distinct_reports", "image_gain")
_MOST_REPORTED = 8


class _Scores(NamedTuple):
    title: str
    metrics: dict[str, float]
    collapsed: bool


def rival_titles(facts: Facts) -> list[str]:
    titles = {"all-ones": "Equal weights", "the baseline": "Baseline"}
    return [titles.get(title, title.capitalize()) for title in facts.plan.rivals]


def score_tables(facts: Facts) -> Iterator[Table]:
    return _of_models(facts) if facts.plan.training else _of_reported(facts)


def _of_models(facts: Facts) -> Iterator[Table]:
    search, training = facts.search, facts.plan.training
    assert training is not None
    models: dict[str, object] = {**_trained(facts), "Best blend": search.best_blend}
    if baselines := search.baselines:
        models["Pretrained model"], models["Retrieval"] = baselines.base, baselines.retrieval
        models["Constant report"] = baselines.constant_report
    splits = {
        split.capitalize(): [
            _Scores(
                title,
                metrics_of(None, evaluation, None),
                evaluation.collapsed and title != "Constant report",
            )
            for title, model in models.items()
            if (evaluation := getattr(model, split, None))
        ]
        for split in ("validation", "test")
        if split == "validation" or (search.best and search.best.test)
    }
    if not splits["Validation"]:
        return
    caption = f"Text metrics, with the seed {facts.plan.seed}. The Score is their sum."
    if not facts.plan.is_one_trial:
        caption += " The weights were chosen on validation, which flatters them."
    caption += " A blend mixes experts' parameters, with no training." * bool(search.best_blend)
    yield _table(facts, "scores", caption, splits, _TEXT_METRICS)
    named = [*facts.plan.goal.needed, *(reward.name for reward in training.own_rewards)]
    yield _table(
        facts,
        "clinical",
        "Clinical F1 over the 14 CheXpert observations, by rewardtune's rule labeller: micro, "
        "macro, and micro without No Finding. Image gain is what shuffling the images takes off "
        "the Score.",
        splits,
        [name for name in (*_BESIDE_THEM, *named) if name not in _TEXT_METRICS],
    )


def _of_reported(facts: Facts) -> Iterator[Table]:
    rows = [
        _Scores(title, metrics_of(trial.score, None, trial.reported), trial.collapsed)
        for title, trial in _trained(facts).items()
    ]
    if rows:
        needed = facts.plan.goal.needed
        others = [name for name in rows[0].metrics if name not in (*needed, "collapsed")]
        source = "table records" if facts.plan.subject.is_recorded else "trainer reported"
        names = [*needed, *others[: max(0, _MOST_REPORTED - len(needed))]]
        yield _table(facts, "scores", f"The metrics that the {source}.", {"": rows}, names)


def _trained(facts: Facts) -> dict[str, Best | Trial]:
    """The answer, and those of its rivals that were trained with the same seed."""
    space, found = space_of(facts.plan), dict[str, Best | Trial]()
    if facts.answer:
        found[facts.answer_title] = facts.answer
    scored = {
        space.identity(trial.combination): trial
        for trial in facts.trials
        if trial.stage in (*CONTENDING, "baseline") and trial.score is not None
    }
    for title, rival in zip(rival_titles(facts), facts.plan.rivals.values(), strict=True):
        if (trial := scored.get(space.identity(rival))) and not facts.plan.is_one_trial:
            found[title] = trial
    return found


def _table(
    facts: Facts, name: str, caption: str, splits: dict[str, list[_Scores]], names: Iterable[str]
) -> Table:
    every = [row for rows in splits.values() for row in rows]
    formats = {
        metric: words.column_format(row.metrics.get(metric) for row in every)
        for metric in names
        if any(metric in row.metrics for row in every)
    }
    has_splits = any(splits)
    groups = [
        [
            [
                *["" if place else split] * has_splits,
                row.title + "†" * row.collapsed,
                *(form(row.metrics.get(metric)) for metric, form in formats.items()),
            ]
            for place, row in enumerate(rows)
        ]
        for split, rows in splits.items()
    ]
    if any(row.collapsed for row in every):
        caption += f" †Collapsed: {facts.collapse}."
    labels = ["Split", "Model"] if has_splits else [""]
    return Table(name, caption, [*labels, *map(words.title_of, formats)], groups, len(labels))
