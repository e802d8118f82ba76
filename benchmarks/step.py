"""How much faster a step is than in the usual code, on synthetic work of a real size.

    python -m benchmarks.step [--json] [--all] [--threads 1] [--rounds 3]

By default it times the SCST step at the paper's size. The sides take turns, on the same lengths.
On a CPU the usual side's rewards come from pycocoevalcap, which needs Java; on a GPU, from ours.
"""

import argparse
import ctypes
import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from benchmarks.table_text import Row, markdown
from benchmarks.usual import Reward, UsualTrainer
from benchmarks.workload import PrescribedLengths, Workload
from rewardtune.trainer.hardware import default_device
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.optimisation.optimiser import Optimiser
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.rewards.samples import ReferenceRewards
from rewardtune.trainer.settings import Precision
from rewardtune.trainer.training.pretrain import cross_entropy, teacher_forcing
from rewardtune.trainer.training.self_critic import SelfCritic
from rewardtune.trainer.writing.decoding import write
from rewardtune.trainer.writing.rollout import lengths

Side = Callable[[Tensor], object]
"""Does one round's work, with reports of the given lengths [B, S]."""
Contest = tuple[Callable[[], Tensor], dict[str, Side]]
Race = dict[str, float]
"""A figure for each side."""

DEVICE = default_device()
# In hardware: oneDNN also emulates it, more slowly than fp32.
HAS_BF16 = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
PRECISIONS: list[Precision] = ["fp32", "bf16"] if HAS_BF16 else ["fp32"]
VALIDATION_STUDIES = {"paper": 36, "plain": 296}
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def usual_reward(work: Workload) -> Reward:
    def references_of(tokens: Tensor) -> np.ndarray:
        return work.studies.repeat_interleave(len(tokens) // len(work.studies)).numpy()

    def ours(tokens: Tensor) -> np.ndarray:
        tokens = tokens.cpu()
        arguments = tokens.numpy(), lengths(tokens).numpy(), references_of(tokens)
        return work.scorer.per_report(*arguments).sum(1)

    if DEVICE.type == "cuda":
        return ours
    from tests.trainer.metrics.oracle import Oracle

    oracle = Oracle()

    def pycocoevalcap(tokens: Tensor) -> np.ndarray:
        references = [work.references[i] for i in references_of(tokens)]
        return oracle.score(references, work.text(tokens))[1].sum(1)

    for _ in range(2000 // len(work.targets)):  # until the JVM has compiled METEOR
        pycocoevalcap(work.targets.roll(1, 0))
    return pycocoevalcap


def our_sides(build: Callable[[Precision, bool], Side]) -> dict[str, Side]:
    ways = {"": False, ", graphs": True} if DEVICE.type == "cuda" else {"": False}
    return {
        precision + way: build(precision, cuda_graphs)
        for way, cuda_graphs in ways.items()
        for precision in PRECISIONS
    }


def scst(preset: str) -> Contest:
    recipe = PRESETS[preset].recipe
    work = Workload(preset, recipe.batch_size, DEVICE)

    def ours(precision: Precision, cuda_graphs: bool) -> Side:
        model = work.model(precision, PrescribedLengths)
        model.ends = torch.nn.Buffer(work.lengths(recipe.samples + 1))  # Graphs see its changes.
        varied = replace(recipe, precision=precision, cuda_graphs=cuda_graphs)
        critic = SelfCritic(model, varied, ReferenceRewards(work.scorer))
        optimiser = Optimiser(model, 0.1)

        def step(ends: Tensor) -> None:
            model.ends.copy_(ends)
            attempts = critic.attempt(work.studies, work.features)
            optimiser.step(attempts.loss(np.ones(len(METRICS))), 1e-5)
            assert lengths(attempts.tokens).equal(ends[:, :-1].cpu())

        return step

    usual = UsualTrainer(work.model("fp32")).scst_step
    sides = {"usual": partial(usual, work.features, recipe=recipe, reward=usual_reward(work))}
    return partial(work.lengths, recipe.samples + 1), sides | our_sides(ours)


def pretraining(preset: str) -> Contest:
    settings = PRESETS[preset].pretraining
    work = Workload(preset, settings.batch_size, DEVICE)

    def ours(precision: Precision, cuda_graphs: bool) -> Side:
        model = work.model(precision)
        optimiser, plain = (
            Optimiser(model, 0.1),
            teacher_forcing(model, precision, settings.dropout),
        )
        along = plain.runner(cuda_graphs)

        def step(targets: Tensor) -> None:
            optimiser.step(cross_entropy(along(work.features, targets)), 1e-5)

        return step

    sides = {"usual": partial(UsualTrainer(work.model("fp32")).pretraining_step, work.features)}
    return lambda: work.targets, sides | our_sides(ours)


def validation(preset: str) -> Contest:
    decoding, work = PRESETS[preset].decoding, Workload(preset, VALIDATION_STUDIES[preset], DEVICE)
    trainer, reward = UsualTrainer(work.model("fp32")), usual_reward(work)

    def usual(ends: Tensor) -> None:
        reward(trainer.beam_search(work.features, ends[:, 0], decoding.beam))

    def ours(precision: Precision) -> Side:
        model = work.model(precision, PrescribedLengths)

        def validate(ends: Tensor) -> None:
            model.ends = ends.expand(-1, decoding.beam)
            tokens = write(model, work.features, decoding).cpu()
            work.scorer.corpus(tokens.numpy(), lengths(tokens).numpy(), work.studies.numpy())
            assert lengths(tokens).equal(ends[:, 0].cpu())

        return validate

    sides = {"usual": usual} | {precision: ours(precision) for precision in PRECISIONS}
    return partial(work.lengths, 1), sides


# Each with how many times `--rounds` it is run, since short steps are noisier.
CONTESTS = {
    "SCST step, paper": (partial(scst, "paper"), 1),
    "Validation, paper": (partial(validation, "paper"), 1),
    "Pretraining step, paper": (partial(pretraining, "paper"), 1),
    "SCST step, plain": (partial(scst, "plain"), 8),
    "Validation, plain": (partial(validation, "plain"), 2),
    "Pretraining step, plain": (partial(pretraining, "plain"), 8),
}


def seconds(side: Side, task: Tensor) -> float:
    began = time.perf_counter()
    side(task)
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - began


def race(contest: Contest, rounds: int) -> dict[str, Race]:
    """Medians over the rounds, after one that warms up."""
    draw, sides = contest
    tasks = [draw() for _ in range(rounds + 1)]
    times = np.array([[seconds(side, task) for side in sides.values()] for task in tasks])[1:]
    speedups = np.median(times[:, :1] / times[:, 1:], axis=0).round(2)
    return {
        "seconds": dict(zip(sides, np.median(times, axis=0).round(4).tolist(), strict=True)),
        "speedup": dict(zip(list(sides)[1:], speedups.tolist(), strict=True)),
    }


def keep_freed_memory() -> None:
    """As the service's workers do. Page faults would slow the usual side by a third."""
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, -1)


def run(contests: list[str], threads: int = 1, rounds: int = 3) -> dict[str, dict[str, Race]]:
    torch.set_num_threads(threads)
    keep_freed_memory()
    return {
        name: race(build(), times * rounds)
        for name, (build, times) in CONTESTS.items()
        if name in contests
    }


def rows(results: dict[str, dict[str, Race]]) -> list[Row]:
    def cells(seconds: Race, speedup: Race) -> Row:
        ours = {side: f"{seconds[side]:.3g} s, {ratio:.1f}x" for side, ratio in speedup.items()}
        return {"Usual": f"{seconds['usual']:.3g} s"} | ours

    return [{"": name} | cells(**result) for name, result in results.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--all", action="store_true", help="also validation, and `plain`")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    chosen = list(CONTESTS)[: None if options.all else 1]
    work = run(chosen, options.threads, options.rounds)
    about = {"device": DEVICE.type, "threads": options.threads, "work": work}
    print(json.dumps(work[chosen[0]] | about) if options.json else markdown(rows(work)))


if __name__ == "__main__":
    main()
