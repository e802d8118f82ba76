"""A preset's scores with all seven weights at 1, beside its base and the constant report.

    python -m benchmarks.quality SOURCE WORK_FOLDER [--preset medium] [--punctuation keep]

Imports, pretrains and trains whatever WORK_FOLDER lacks. Run it again after an interruption.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.experiments import Experiments
from benchmarks.table_text import markdown, score_row
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.results import Split
from rewardtune.trainer.settings import PRESETS

SPLITS: tuple[Split, ...] = ("val", "test")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--preset", choices=PRESETS, default="medium")
    parser.add_argument("--punctuation", choices=["keep", "strip"], default="keep")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    preset = PRESETS[options.preset]
    data, settings = replace(preset.data, punctuation=options.punctuation), preset.pretraining
    work = Experiments(options.source, options.work, data, [settings.model], options.seeds)
    base, equal = work.base(settings), dict.fromkeys(METRICS, 1)
    trials = [work.trial(settings, preset.recipe, equal, seed) for seed in work.seeds]

    rows = []
    for split in SPLITS:
        for name, models in (("SCST", trials), ("Base", [base])):
            found = [work.evaluation(model, split, preset.decoding) for model in models]
            rows.append(score_row(f"{name}, {split}", found))
        rows.append(score_row(f"Constant report, {split}", [work.constant_report(split)]))
    print(markdown(rows))
    each = fmean(trial.seconds for trial in trials)
    print(f"\nCPU-seconds: pretraining {base.seconds:.0f}, a trial {each:.0f}")


if __name__ == "__main__":
    main()
