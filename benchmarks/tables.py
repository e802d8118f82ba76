"""The default models and the two papers' comparisons on IU X-Ray, at a size that a CPU allows.

    python -m benchmarks.tables IU_XRAY WORK_FOLDER [--train MODEL ...] [--tables NAME ...]

Imports, pretrains and trains whatever WORK_FOLDER lacks, and rewrites the tables between their
markers in docs/results.md. Run it again after an interruption.
"""

import argparse
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import get_args

from benchmarks.driver import drive
from benchmarks.experiments import Experiments, Model, NotTrainedError
from benchmarks.iu_home import SOURCES
from benchmarks.table_text import (
    HEADINGS,
    Row,
    mean_and_sd,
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
from rewardtune.trainer.presets import PRESETS, Preset
from rewardtune.trainer.results import Evaluation, Split
from rewardtune.trainer.settings import (
    ARCHITECTURES,
    TRANSFORMERS,
    Architecture,
    Precision,
    PretrainSettings,
)

FIRST_SEED = 101
"""Settings were chosen with lower ones."""
# The search has a seed of its own, so that its winner is not reported on the luck that chose it.
SEARCH_SEED = 0
EQUAL: Weights = dict.fromkeys(METRICS, 1)
SEARCH_SPACE = Space(dict.fromkeys(METRICS, (1, 2, 3, 4, 5)), scale_free=True)
CLINICAL_WEIGHT = 2


@dataclass(frozen=True)
class Trained:
    """An architecture under a preset."""

    work: Experiments
    preset: Preset
    model: Architecture
    seeds: range
    precision: Precision

    def base(self) -> Model:
        return self.work.base(self._settings)

    def trial(self, weights: Weights, seed: int, **changes: object) -> Model:
        recipe = replace(self.preset.recipe_for(self._settings), **changes)
        return self.work.trial(self._settings, recipe, weights, seed)

    def trials(self, weights: Weights = EQUAL, **changes: object) -> list[Model]:
        return [self.trial(weights, seed, **changes) for seed in self.seeds]

    def on(self, split: Split, models: list[Model], **changes: bool) -> list[Evaluation]:
        decoding = replace(self.preset.decoding, **changes)
        return [self.work.evaluation(model, split, decoding) for model in models]

    @property
    def _settings(self) -> PretrainSettings:
        return replace(self.preset.pretraining_of(self.model), precision=self.precision)


@dataclass(frozen=True)
class Study:
    source: Path
    folder: Path
    trainable: Collection[str]
    seeds: range
    bart_precision: Precision

    def of(
        self, model: Architecture = "m-linear", preset: str = "small", split: str = "r2gen"
    ) -> Trained:
        file, punctuation = SOURCES[split]
        data = replace(PRESETS[preset].data, punctuation=punctuation)
        work = Experiments(self.source / file, self.folder / split, data, self.trainable)
        if model == "progressive":  # BART writes a report for every sample: a trial is far dearer.
            return Trained(work, PRESETS[preset], model, self.seeds[:1], self.bart_precision)
        return Trained(work, PRESETS[preset], model, self.seeds, "auto")


def defaults(split: str, study: Study) -> Iterator[Row]:
    """Beside their base, retrieval and a constant report."""
    trained, clinical = study.of(split=split), {"clinical_f1": CLINICAL_WEIGHT}
    models = {
        "SCST, equal weights": trained.trials(),
        f"SCST, and `clinical_f1` at {CLINICAL_WEIGHT}": trained.trials(EQUAL | clinical),
        "Base": [trained.base()],
    }
    rivals = {name: partial(trained.on, models=each) for name, each in models.items()} | {
        "Retrieval": lambda split: [trained.work.retrieval(split)],
        "Constant report": lambda split: [trained.work.constant_report(split)],
    }
    for name, on in rivals.items():
        on_test = on("test")
        yield score_row(name, on_test) | {
            "Findings F1": mean_and_sd(on_test, "findings_f1"),
            "Validation Score": mean_and_sd(on("val"), "score"),
        }


def models(study: Study) -> Iterator[Row]:
    """Xu et al., Table VI, and the rivals of Table I."""

    def row(name: str, model: Architecture, weights: Weights, in_paper: str) -> Row:
        taught, plain = study.of(model), study.of(model, "plain")
        paper = published("VI", in_paper) or published("I", in_paper)
        cells = score_row(name, taught.on("test", taught.trials(weights)), paper)
        untaught = score_row(name, plain.on("test", plain.trials(weights)))
        return cells | {f"`plain`: {head}": untaught[head] for head in ("Score", "Image gain")}

    for model in ARCHITECTURES:
        with suppress(NotTrainedError):
            yield row(f"`{model}`", model, EQUAL, model)
    with suppress(NotTrainedError):
        yield row("RTMIC: `transformer`, CIDEr alone", "transformer", {"cider": 1}, "rtmic")


def transformers(study: Study) -> Iterator[Row]:
    """Nooralahzadeh et al., Tables 1 and 2, which have no SCST."""
    for model in TRANSFORMERS:
        with suppress(NotTrainedError):
            plain = study.of(model, "plain")
            yield score_row(f"`{model}`", plain.on("test", [plain.base()]), published("1", model))
    with suppress(NotTrainedError):
        taught = study.of("progressive")
        base, work = taught.base(), taught.work
        yield score_row("`progressive`, taught by the reader", taught.on("test", [base]))
        from_truth = partial(evaluate_true_concepts, work.dataset, base.folder, "test")
        found = work.measured(base, "true", from_truth)
        yield score_row("`progressive`, given the true concepts", [found])


def penalty(study: Study) -> Iterator[Row]:
    """Xu et al., Table II: against the paper's greedy baseline."""
    for model in ("x-linear", "m-linear"):
        for switch, baseline in {"off": "greedy", "on": "greedy-with-penalty"}.items():
            with suppress(NotTrainedError):
                trained = study.of(model)
                trials = trained.trials(baseline=baseline)
                found = trained.on("test", trials, repetition_penalty=switch == "on")
                yield score_row(f"`{model}`, {switch}", found, published("II", f"{model} {switch}"))


def rewards(study: Study) -> Iterator[Row]:
    """Xu et al., Table III."""
    trained = study.of()

    def row(name: str, weights: Weights, in_paper: str) -> Row:
        found = trained.on("test", trained.trials(weights))
        return score_row(name, found, published("III", in_paper))

    def observe(weights: Weights) -> Observation:
        [found] = trained.on("val", [trained.trial(weights, SEARCH_SEED)])
        return Observation(weights, found.score, found.collapsed)

    with suppress(NotTrainedError):
        for metric, heading in HEADINGS.items():
            yield row(f"{heading} alone", {metric: 1}, metric)
        yield row("Equal", EQUAL, "equal")
        tried = drive(Greedy(SEARCH_SPACE), observe)
        weights = best_of(tried).weights
        ratio = ":".join(map(str, weights.values()))
        yield row(f"Searched: {ratio}, of {len(tried)} tried", weights, "searched")


TABLES: dict[str, Callable[[Study], Iterator[Row]]] = {
    **{f"small-{split}": partial(defaults, split) for split in SOURCES},
    **{table.__name__: table for table in (models, transformers, penalty, rewards)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path, help="the folder of both splits' annotation files")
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
    parser.add_argument("--bart-precision", choices=get_args(Precision), default="auto")
    parser.add_argument("--into", type=Path, default=Path(__file__).parents[1] / "docs/results.md")
    options = parser.parse_args()

    for name in options.tables:  # Before hours of training, not after.
        with_table(options.into.read_text("utf-8"), name, "")
    seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
    study = Study(options.source, options.work, options.train, seeds, options.bart_precision)
    for name in options.tables:
        with suppress(NotTrainedError):  # A table without rows stays as it is.
            if rows := list(TABLES[name](study)):
                rewrite_table(options.into, name, rows)


if __name__ == "__main__":
    main()
