"""The two papers' comparisons on IU X-Ray, at a size that a CPU allows.

    python -m benchmarks.tables SOURCE WORK_FOLDER [--train MODEL ...] [--tables NAME ...]

Imports, pretrains and trains whatever WORK_FOLDER lacks, and rewrites the tables between their
markers in docs/results.md. Run it again after an interruption.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.driver import drive
from benchmarks.experiments import Experiments, Model, NotTrainedError
from benchmarks.table_text import (
    HEADINGS,
    Row,
    always_normal_row,
    clinical_row,
    published,
    rewrite_table,
    score_row,
    with_table,
)
from rewardtune.search_service.strategies.base import Observation, best_of
from rewardtune.search_service.strategies.greedy import Greedy
from rewardtune.search_service.strategies.space import Space
from rewardtune.search_service.strategies.values import Weights
from rewardtune.trainer.evaluation.ceiling import evaluate_true_concepts
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.results import Evaluation
from rewardtune.trainer.settings import (
    ARCHITECTURES,
    TRANSFORMERS,
    Architecture,
    PretrainSettings,
    Recipe,
)

PLAIN = PRESETS["plain"]
BART_STEPS = 387
"""Three epochs. With the concept stage, that is about an hour of one core without bf16."""
# The search has a seed of its own, so that its winner is not reported on the luck that chose it.
SEARCH_SEED = 0
EQUAL: Weights = dict.fromkeys(METRICS, 1)
SEARCH_SPACE = Space(dict.fromkeys(("bleu4", "cider", "meteor"), (1, 2, 3)), scale_free=True)
"""That of the paper's Tables IV and V."""
CLINICAL_WEIGHTS = 3, 7


def settings_of(model: Architecture) -> PretrainSettings:
    settings = PLAIN.pretraining_of(model)
    return replace(settings, bart_steps=BART_STEPS) if model == "progressive" else settings


def trained(
    work: Experiments, settings: PretrainSettings, weights: Weights, recipe: Recipe
) -> list[Model]:
    # BART writes a report for every sample, which makes a trial many times dearer.
    seeds = work.seeds[:1] if settings.model == "progressive" else work.seeds
    return [work.trial(settings, recipe, weights, seed) for seed in seeds]


def trials(
    work: Experiments,
    settings: PretrainSettings,
    weights: Weights = EQUAL,
    penalty: bool | None = None,
) -> list[Evaluation]:
    """On the test split. Given `penalty`, they train against the paper's greedy baseline."""
    recipe, decoding = PLAIN.recipe, PLAIN.decoding
    if penalty is not None:
        recipe = replace(recipe, baseline="greedy-with-penalty" if penalty else "greedy")
        decoding = replace(decoding, repetition_penalty=penalty)
    return [
        work.evaluation(one, "test", decoding) for one in trained(work, settings, weights, recipe)
    ]


def constant_row(work: Experiments) -> Row:
    return score_row("Constant report", [work.constant_report("test")])


def models(work: Experiments) -> Iterator[Row]:
    """Xu et al., Table VI, and the rivals of Table I."""
    for model in ARCHITECTURES:
        with suppress(NotTrainedError):
            base = work.base(settings_of(model))
            paper = published("VI", model) or published("I", model)
            yield score_row(f"`{model}`", trials(work, settings_of(model)), paper) | {
                "Before SCST": f"{work.evaluation(base, 'test', PLAIN.decoding).score:.3f}",
                "Parameters": f"{base.summary['parameters'] / 1e6:.2f}M",
            }
    with suppress(NotTrainedError):
        found = trials(work, settings_of("transformer"), {"cider": 1})
        yield score_row("RTMIC: `transformer`, CIDEr alone", found, published("I", "rtmic"))
    yield constant_row(work)


def transformers(work: Experiments) -> Iterator[Row]:
    """Nooralahzadeh et al., Tables 1 and 2, which have no SCST."""
    for model in TRANSFORMERS:
        with suppress(NotTrainedError):
            found = work.evaluation(work.base(settings_of(model)), "test", PLAIN.decoding)
            yield score_row(f"`{model}`", [found], published("1", model))
    with suppress(NotTrainedError):
        base = work.base(settings_of("progressive"))
        from_truth = partial(evaluate_true_concepts, work.dataset, base.folder, "test")
        found = work.measured(base, "true", from_truth)
        yield score_row("`progressive`, given the true concepts", [found])
    yield constant_row(work)


def penalty(work: Experiments) -> Iterator[Row]:
    """Xu et al., Table II."""
    for settings in (settings_of("x-linear"), PLAIN.pretraining):
        for switch in ("off", "on"):
            with suppress(NotTrainedError):
                found = trials(work, settings, penalty=switch == "on")
                paper = published("II", f"{settings.model} {switch}")
                yield score_row(f"`{settings.model}`, {switch}", found, paper)
    yield constant_row(work)


def rewards(work: Experiments) -> Iterator[Row]:
    """Xu et al., Table III."""

    def row(name: str, weights: Weights, in_paper: str) -> Row:
        return score_row(name, trials(work, PLAIN.pretraining, weights), published("III", in_paper))

    with suppress(NotTrainedError):
        for metric, heading in HEADINGS.items():
            yield row(f"{heading} alone", {metric: 1}, metric)
        yield row("Equal", EQUAL, "equal")
        weights, tried = search(work)
        ratio = ":".join(str(weights.get(metric, 0)) for metric in METRICS)
        yield row(f"Searched: {ratio}, of {tried} tried", weights, "searched")
    yield constant_row(work)


def search(work: Experiments) -> tuple[Weights, int]:
    """The greedy strategy's winner on validation, and its count of trials."""

    def observe(weights: Weights) -> Observation:
        model = work.trial(PLAIN.pretraining, PLAIN.recipe, weights, SEARCH_SEED)
        found = work.evaluation(model, "val", PLAIN.decoding)
        return Observation(weights, found.score, found.collapsed)

    tried = drive(Greedy(SEARCH_SPACE), observe)
    return best_of(tried).weights, len(tried)


def clinical(work: Experiments) -> Iterator[Row]:
    """What rewarding the findings gains, and what it costs in Score."""

    def row(name: str, found: list[Model]) -> Row:
        on_test = [work.evaluation(one, "test", PLAIN.decoding, clinical=True) for one in found]
        return clinical_row(name, on_test)

    with suppress(NotTrainedError):
        yield row("Before SCST", [work.base(PLAIN.pretraining)])
        yield row("Equal", trained(work, PLAIN.pretraining, EQUAL, PLAIN.recipe))
        for weight in CLINICAL_WEIGHTS:
            found = trained(work, PLAIN.pretraining, EQUAL | {"clinical_f1": weight}, PLAIN.recipe)
            yield row(f"Equal, and `clinical_f1` at {weight}", found)
    constant = work.constant_report("test")
    yield clinical_row("Constant report", [constant])
    yield always_normal_row(constant)


TABLES: dict[str, Callable[[Experiments], Iterator[Row]]] = {
    table.__name__: table for table in (models, transformers, penalty, rewards, clinical)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path, help="IU X-Ray, in any layout that an import takes")
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--train",
        nargs="*",
        choices=ARCHITECTURES,
        default=ARCHITECTURES,
        help="train only these; another model's rows are left out unless the work folder has them",
    )
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--seeds", type=int, default=3, help="of SCST, for each row")
    parser.add_argument("--into", type=Path, default=Path(__file__).parents[1] / "docs/results.md")
    options = parser.parse_args()

    for name in options.tables:  # Before hours of training, not after.
        with_table(options.into.read_text("utf-8"), name, "")
    work = Experiments(options.source, options.work, PLAIN.data, options.train, options.seeds)
    for name in options.tables:
        rewrite_table(options.into, name, list(TABLES[name](work)))


if __name__ == "__main__":
    main()
