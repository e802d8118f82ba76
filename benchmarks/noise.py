"""How much a trial's validation Score moves with its seed, and what each remedy is worth.

    python -m benchmarks.noise ANNOTATION WORK_FOLDER [--seeds 5] [--only NAME ...]

Imports and pretrains with `small` into WORK_FOLDER, unless an earlier run did. Then trains
all-ones with each seed, under `small`'s recipe and with one setting at a time changed.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev

from trainer.data.build import build_dataset
from trainer.evaluation import evaluate
from trainer.metrics.names import METRICS
from trainer.pretrain import pretrain
from trainer.results import Evaluation, Progress
from trainer.scst import train_trial
from trainer.settings import PRESETS, Recipe

SMALL = PRESETS["small"]
RECIPES = {
    "small": SMALL.recipe,
    "unscaled": replace(SMALL.recipe, scale_advantages=False),
    "no-averaging": replace(SMALL.recipe, average_last=0),
    "greedy-baseline": replace(SMALL.recipe, baseline="greedy-with-penalty"),
    "half-the-samples": replace(SMALL.recipe, samples=SMALL.recipe.samples // 2),
}


def ignore(_progress: Progress) -> None:
    pass


def build_once(folder: Path, build: Callable[[Path], object]) -> Path:
    if not folder.exists():
        partial, start = Path(tempfile.mkdtemp(dir=folder.parent)), time.process_time()
        build(partial)
        partial.rename(folder)
        print(f"{folder.name}: {time.process_time() - start:.0f} CPU-seconds", flush=True)
    return folder


def evaluations(dataset: Path, model: Path) -> list[Evaluation]:
    decodings = SMALL.decoding, replace(SMALL.decoding, beam=1)
    return [evaluate(dataset, model, "val", decoding)[0] for decoding in decodings]


def run_trial(dataset: Path, base: Path, recipe: Recipe, seed: int) -> list[Evaluation]:
    with tempfile.TemporaryDirectory() as folder:
        train_trial(dataset, base, recipe, dict.fromkeys(METRICS, 1), seed, Path(folder), ignore)
        return evaluations(dataset, Path(folder))


def print_row(name: str, found: list[list[Evaluation]]) -> None:
    def score(column: tuple[Evaluation, ...]) -> str:
        scores = [evaluation.score for evaluation in column]
        return f"{fmean(scores):.3f}" + (f" ({stdev(scores):.3f})" if len(scores) > 1 else "")

    with_beam, greedy = zip(*found, strict=True)
    gain = fmean(evaluation.image_gain or 0 for evaluation in with_beam)
    distinct = min(evaluation.distinct_reports for evaluation in with_beam)
    print(
        "",
        name,
        score(with_beam),
        score(greedy),
        f"{gain:.3f}",
        distinct,
        "",
        sep=" | ",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("annotation", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=list(RECIPES))
    options = parser.parse_args()

    options.work.mkdir(parents=True, exist_ok=True)
    dataset = build_once(
        options.work / "dataset",
        lambda folder: build_dataset(options.annotation, None, SMALL.data, folder, ignore),
    )
    base = build_once(
        options.work / "base", lambda folder: pretrain(dataset, SMALL.pretraining, folder, ignore)
    )
    print(" | Recipe | Score (seed SD) | With beam 1 | Image gain | Fewest distinct reports | ")
    print_row("base", [evaluations(dataset, base)])
    for name in options.only:
        print_row(
            name, [run_trial(dataset, base, RECIPES[name], seed) for seed in range(options.seeds)]
        )


if __name__ == "__main__":
    main()
