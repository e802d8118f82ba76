"""How much a trial's validation Score moves with its seed, and with one setting at a time.

    python -m benchmarks.noise SOURCE WORK_FOLDER [--seeds 5] [--only NAME ...]

Trains all-ones under `plain`, and whatever else WORK_FOLDER lacks.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.experiments import Experiments, Model
from benchmarks.table_text import Row, markdown, score_row
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.presets import PRESETS

PLAIN = PRESETS["plain"]
RECIPES = {
    "plain": PLAIN.recipe,
    "bf16": replace(PLAIN.recipe, precision="bf16"),
    "unscaled": replace(PLAIN.recipe, scale_advantages=False),
    "no-averaging": replace(PLAIN.recipe, average_last=0),
    "greedy-baseline": replace(PLAIN.recipe, baseline="greedy-with-penalty"),
    "half-the-samples": replace(PLAIN.recipe, samples=PLAIN.recipe.samples // 2),
}
COLUMNS = ("", "Score", "Distinct", "Image gain", "Collapsed")


def row(work: Experiments, name: str, models: list[Model]) -> Row:
    with_beam, greedy = (
        score_row(name, [work.evaluation(model, "val", decoding) for model in models])
        for decoding in (PLAIN.decoding, replace(PLAIN.decoding, beam=1))
    )
    return {column: with_beam[column] for column in COLUMNS} | {"With beam 1": greedy["Score"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=list(RECIPES))
    options = parser.parse_args()

    settings, equal = PLAIN.pretraining, dict.fromkeys(METRICS, 1)
    work = Experiments(options.source, options.work, PLAIN.data, [settings.model])
    rows = [row(work, "Base", [work.base(settings)])]
    seeds = range(1, options.seeds + 1)
    for name in options.only:
        trials = [work.trial(settings, RECIPES[name], equal, seed) for seed in seeds]
        rows.append(row(work, name, trials))
    constant = score_row("Constant report", [work.constant_report("val")])
    print(markdown([*rows, {column: constant[column] for column in COLUMNS}]))


if __name__ == "__main__":
    main()
