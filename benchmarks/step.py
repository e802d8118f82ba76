"""How much faster a step is than in the usual code, on synthetic work of the paper's size.

    python -m benchmarks.step [--json] [--all] [--threads 1] [--rounds 3]

By default it times the SCST step alone. The sides take turns, on the same lengths.
On a CPU the usual side's rewards come from pycocoevalcap, which needs Java; on a GPU, from ours.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from benchmarks.race import Contest, Side, rows, run
from benchmarks.table_text import markdown
from benchmarks.usual import Reward, UsualTrainer, usual_scores
from benchmarks.workload import PAPER, PrescribedLengths, Workload
from rewardtune.trainer.hardware import default_device
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.optimisation.optimiser import Optimiser
from rewardtune.trainer.rewards.samples import ReferenceRewards
from rewardtune.trainer.settings import Precision
from rewardtune.trainer.training.pretrain import cross_entropy, teacher_forcing
from rewardtune.trainer.training.self_critic import SelfCritic
from rewardtune.trainer.writing.decoding import write
from rewardtune.trainer.writing.rollout import lengths

DEVICE = default_device()
# In hardware: oneDNN also emulates it, more slowly than fp32.
HAS_BF16 = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
PRECISIONS: list[Precision] = ["fp32", "bf16"] if HAS_BF16 else ["fp32"]
VALIDATION_STUDIES = 36


def usual_reward(work: Workload) -> Reward:
    def references_of(tokens: Tensor) -> np.ndarray:
        return work.studies.repeat_interleave(len(tokens) // len(work.studies)).numpy()

    def ours(tokens: Tensor) -> np.ndarray:
        tokens = tokens.cpu()
        arguments = tokens.numpy(), lengths(tokens).numpy(), references_of(tokens)
        return work.scorer.per_report(*arguments).sum(1)

    if DEVICE.type == "cuda":
        return ours
    return lambda tokens: usual_scores(work.references, work.text(tokens))


def our_sides(build: Callable[[Precision, bool], Side]) -> dict[str, Side]:
    ways = {"": False, ", graphs": True} if DEVICE.type == "cuda" else {"": False}
    return {
        precision + way: build(precision, cuda_graphs)
        for way, cuda_graphs in ways.items()
        for precision in PRECISIONS
    }


def scst() -> Contest:
    recipe = PAPER.recipe
    work = Workload(recipe.batch_size, DEVICE)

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


def pretraining() -> Contest:
    settings = PAPER.pretraining
    work = Workload(settings.batch_size, DEVICE)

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


def validation() -> Contest:
    decoding, work = PAPER.decoding, Workload(VALIDATION_STUDIES, DEVICE)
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


CONTESTS = {
    "SCST step, paper": scst,
    "Validation, paper": validation,
    "Pretraining step, paper": pretraining,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--all", action="store_true", help="also validation and pretraining")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    chosen = list(CONTESTS)[: None if options.all else 1]
    work = run({name: CONTESTS[name] for name in chosen}, options.rounds, options.threads)
    about = {"device": DEVICE.type, "threads": options.threads, "work": work}
    print(json.dumps(work[chosen[0]] | about) if options.json else markdown(rows(work)))


if __name__ == "__main__":
    main()
