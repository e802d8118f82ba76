"""Everything that a GPU can show, on a host that has torch and no Ray.

    python -m benchmarks.gpu_check [--iu IU_XRAY | --dataset IMPORTED_FOLDER]

It runs the GPU's tests, races the steps, and then pretrains and trains the paper's model for a
while on real data.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import torch

from benchmarks import race, step
from benchmarks.table_text import Row, markdown
from benchmarks.workload import PAPER
from rewardtune.trainer.evaluation.measuring import evaluate
from rewardtune.trainer.hardware import default_device, device_name
from rewardtune.trainer.importing.build import build_dataset
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.results import OnProgress
from rewardtune.trainer.training.pretrain import pretrain
from rewardtune.trainer.training.scst import train_trial

# The paper's model and batches, on a schedule short enough to show that they learn.
PRETRAINING = replace(
    PAPER.pretraining, epochs=4, warmup_steps=200, learning_rate=3e-4, cuda_graphs=True
)
RECIPE = replace(PAPER.recipe, steps=600, cosine_cycles=1, checkpoints=1, cuda_graphs=True)


def trainings(dataset: Path, work: Path) -> Iterator[Row]:
    def row(name: str, model: Path, train: Callable[[OnProgress], object]) -> Row:
        torch.cuda.reset_peak_memory_stats()
        began, steps = time.perf_counter(), []
        train(lambda progress: steps.append(progress.step))
        seconds, peak = time.perf_counter() - began, torch.cuda.max_memory_reserved()
        found, _ = evaluate(dataset, model, "val", PAPER.decoding)
        return {
            "": name,
            "Steps": f"{steps[-1]:,}",
            "Time": f"{seconds:.0f} s",
            "Peak GPU memory": f"{peak / 1e9:.1f} GB",
            "Validation Score": f"{found.score:.3f}",
        }

    base, trial, equal = work / "base", work / "trial", dict.fromkeys(METRICS, 1)
    yield row("Pretraining", base, lambda tell: pretrain(dataset, PRETRAINING, base, tell))
    yield row("SCST", trial, lambda tell: train_trial(dataset, base, RECIPE, equal, 0, trial, tell))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--iu", type=Path, help="IU X-Ray, to import with the paper's backbone")
    data.add_argument("--dataset", type=Path, help="one of a home folder's `datasets`")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        raise SystemExit(f"torch {torch.__version__} finds no GPU that it can use.")

    tests = Path(__file__).parents[1] / "tests/trainer/test_gpu.py"
    if subprocess.run([sys.executable, "-m", "pytest", "-q", "--noconftest", tests]).returncode:
        raise SystemExit("The GPU's results are wrong, so its speed is not measured.")
    corner = f"{device_name(default_device())}, torch {torch.__version__}"
    print(markdown(race.rows(race.run(step.CONTESTS, rounds=5)), corner), flush=True)
    if not (options.iu or options.dataset):
        raise SystemExit("To train on real data too, give --iu or --dataset.")
    with tempfile.TemporaryDirectory() as folder:
        dataset = options.dataset or Path(folder, "dataset")
        if options.iu:
            build_dataset(options.iu, None, PAPER.data, dataset, lambda _: None)
        print(f"\n{markdown(list(trainings(dataset, Path(folder))), corner)}")


if __name__ == "__main__":
    main()
