"""A preset's models on both splits of IU X-Ray, beside their base, retrieval and a constant report.

    python -m benchmarks.quality IU_XRAY WORK_FOLDER [--preset small] [--splits r2gen xu]

Imports, pretrains and trains whatever WORK_FOLDER lacks, and rewrites the preset's tables in
docs/results.md. Run it again after an interruption.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Literal

from benchmarks.experiments import Experiments
from benchmarks.table_text import Row, mean_and_sd, rewrite_table, score_row
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.presets import PRESETS, Preset
from rewardtune.trainer.results import Evaluation, Split

SOURCES: dict[str, tuple[str, Literal["keep", "strip"]]] = {
    "r2gen": ("annotation.json", "keep"),
    "xu": ("annotation_hremrg.json", "strip"),
}
SPLITS: dict[Split, str] = {"test": "Test", "val": "Validation"}
EQUAL = dict.fromkeys(METRICS, 1)
CLINICAL_WEIGHT = 2
FIRST_SEED = 101
"""Settings were chosen with lower ones."""
WEIGHTS = {
    "SCST, equal weights": EQUAL,
    f"SCST, and `clinical_f1` at {CLINICAL_WEIGHT}": EQUAL | {"clinical_f1": CLINICAL_WEIGHT},
}


def rows(work: Experiments, preset: Preset) -> Iterator[Row]:
    def row(name: str, found: list[Evaluation]) -> Row:
        return score_row(name, found) | {"Findings F1": mean_and_sd(found, "findings_f1")}

    settings = preset.pretraining
    base, recipe = work.base(settings), preset.recipe_for(settings)
    trials = {
        name: [work.trial(settings, recipe, weights, seed) for seed in work.seeds]
        for name, weights in WEIGHTS.items()
    }
    for split, heading in SPLITS.items():
        yield {"": f"**{heading}**"}
        for name, models in (trials | {"Base": [base]}).items():
            yield row(name, [work.evaluation(model, split, preset.decoding) for model in models])
        yield row("Retrieval", [work.retrieval(split)])
        yield row("Constant report", [work.constant_report(split)])
    each = fmean(trial.seconds for models in trials.values() for trial in models)
    print(f"CPU-seconds: pretraining {base.seconds:.0f}, a trial {each:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path, help="the folder of both splits' annotation files")
    parser.add_argument("work", type=Path)
    parser.add_argument("--preset", choices=["small", "medium"], default="small")
    parser.add_argument("--splits", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--into", type=Path, default=Path(__file__).parents[1] / "docs/results.md")
    options = parser.parse_args()

    preset = PRESETS[options.preset]
    for split in options.splits:
        (file, punctuation), name = SOURCES[split], f"{options.preset}-{split}"
        data, models = replace(preset.data, punctuation=punctuation), [preset.pretraining.model]
        work = Experiments(options.source / file, options.work / name, data, models)
        work.seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
        rewrite_table(options.into, name, list(rows(work, preset)))


if __name__ == "__main__":
    main()
