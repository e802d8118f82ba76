"""Self-critical training with a weighted hybrid reward: one trial."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel

from rewardtune.trainer.data.dataset import DatasetSplit
from rewardtune.trainer.errors import TrainingError
from rewardtune.trainer.evaluation.measuring import measure_with_image_gain, write_reports
from rewardtune.trainer.hardware import device_name, seeded, threads_for
from rewardtune.trainer.loading import load_with_dataset
from rewardtune.trainer.metrics.ragged import Floats
from rewardtune.trainer.models.checkpoint import Checkpoint
from rewardtune.trainer.optimisation.optimiser import Optimiser, batches, cosine, numbered_batches
from rewardtune.trainer.optimisation.resume import ResumeFile
from rewardtune.trainer.progressive.location import share_bart
from rewardtune.trainer.reader.reader import Reader
from rewardtune.trainer.reader.smoothing import SmoothedRewards
from rewardtune.trainer.reader.storage import TEACHER_FILE
from rewardtune.trainer.reader.teaching import model_inputs
from rewardtune.trainer.results import CurvePoint, OnProgress, Progress, TrainingSummary
from rewardtune.trainer.rewards.base import ExtraReward
from rewardtune.trainer.rewards.registry import extras_weighed, measured_weights
from rewardtune.trainer.rewards.samples import JoinedRewards, ReferenceRewards, SampleRewards
from rewardtune.trainer.settings import TRAINING_VERSION, Decoding, Recipe
from rewardtune.trainer.training.self_critic import SelfCritic

_SPREAD_SEED = 0
_SPREAD_STUDIES = 192
# A metric that the base cannot move yet would otherwise be scaled up without bound.
_MIN_SPREAD = 1e-3
_MAX_CURVE_POINTS = 200

_spreads: dict[tuple[str, Recipe, tuple[ExtraReward, ...]], Floats] = {}


@dataclass
class _History:
    rewards: list[float] = field(default_factory=list)
    """Of each step so far."""
    checkpoints: list[tuple[bool, float, int]] = field(default_factory=list)
    """Whether it is sound, its Score and its step: a collapsed one ranks below all others."""


def train_trial(
    dataset: Path,
    base: Path,
    recipe: Recipe,
    weights: Mapping[str, float],
    seed: int,
    folder: Path,
    on_progress: OnProgress,
    own_rewards: Sequence[ExtraReward] = (),
) -> TrainingSummary:
    """Train from `base` and write the model into `folder`. Only the weights' ratios matter.

    After an interruption, the same call goes on from what it last saved there.
    """
    measured, extras = measured_weights(weights, own_rewards), extras_weighed(weights, own_rewards)
    rewards, shares = tuple(measured), np.array(list(measured.values()))
    shares /= shares.sum()
    best, data = load_with_dataset(base, dataset)
    train, spec, base_id = data.splits["train"], best.spec, best.content_id()
    teacher = Reader.load(base / TEACHER_FILE) if spec.settings.teaching else None
    recipe.check_base(spec.settings)
    scoring = _scoring(train, extras, teacher if recipe.smooth_rewards else None)
    if (base_id, recipe, extras) not in _spreads:
        critic = SelfCritic(best.model(data.device), replace(recipe, cuda_graphs=False), scoring)
        _spreads[base_id, recipe, extras] = _advantage_spread(critic, train, teacher, recipe)
    spread = _spreads[base_id, recipe, extras]
    raw_weights = shares / spread if recipe.scale_advantages else shares
    raw_weights = raw_weights / raw_weights.sum()

    model, history = best.model(data.device), _History()
    optimiser, average = Optimiser(model, recipe.gradient_clamp), AveragedModel(model)
    resume = ResumeFile(folder, [base_id, recipe.identity, list(shares), seed, TRAINING_VERSION])
    if saved := resume.load():
        notes, tensors = saved
        history = _History(notes["rewards"], list(map(tuple, notes["checkpoints"])))
        optimiser.restore(tensors["optimiser"])
        average.load_state_dict(tensors["average"])
        best = Checkpoint(spec, tensors["best"])

    critic, done = SelfCritic(model, recipe, scoring), len(history.rewards)
    for step, studies in numbered_batches(len(train), recipe.batch_size, seed, done, recipe.steps):
        with seeded((seed, step), data.device), threads_for(spec.settings.width):
            attempts = critic.attempt(studies, *model_inputs(train, teacher, studies))
            optimiser.step(attempts.loss(raw_weights), _learning_rate(recipe, step))
        history.rewards.append(float(attempts.rewards.mean((0, 1)) @ raw_weights))

        averaging = step > (1 - recipe.average_last) * recipe.steps
        if averaging:
            average.update_parameters(model)
        if step * recipe.checkpoints % recipe.steps < recipe.checkpoints:
            latest = _finite(Checkpoint.of(spec, average.module if averaging else model))
            if recipe.checkpoints > 1:
                history.checkpoints.append((*_rank(latest, data.splits["val"]), step))
            if recipe.checkpoints == 1 or max(history.checkpoints)[2] == step:
                best = latest
        if resume.is_due:
            resume.save(
                vars(history),
                optimiser=optimiser.state(),
                average=average.state_dict(),
                best=best.parameters,
            )
        on_progress(Progress("training", step, recipe.steps, reward=history.rewards[-1]))

    share_bart(base, folder)
    best.save(folder)
    resume.remove()
    return TrainingSummary(
        reward_curve=_curve(history.rewards),
        validation_curve=[CurvePoint(step, score) for _, score, step in history.checkpoints],
        advantage_spread=dict(zip(rewards, spread.tolist(), strict=True)),
        raw_weights=dict(zip(rewards, raw_weights.tolist(), strict=True)),
        device=device_name(data.device),
    )


def _scoring(
    train: DatasetSplit, extras: tuple[ExtraReward, ...], smoother: Reader | None
) -> SampleRewards:
    if smoother is None:
        return _reference_rewards(train, extras)
    affordable = tuple(reward for reward in extras if reward.smooth)
    smoothed = SmoothedRewards(smoother, _reference_rewards(train, affordable))
    if costly := extras[len(affordable) :]:
        return JoinedRewards(smoothed, ReferenceRewards(train.scorer, costly, with_the_seven=False))
    return smoothed


@lru_cache(maxsize=1)
def _reference_rewards(train: DatasetSplit, extras: tuple[ExtraReward, ...]) -> ReferenceRewards:
    return ReferenceRewards(train.scorer, extras)


def _learning_rate(recipe: Recipe, step: int) -> float:
    progress = (step - 1) * recipe.cosine_cycles % recipe.steps / recipe.steps
    return recipe.learning_rate * min(step / recipe.warmup_steps, cosine(progress))


def _finite(checkpoint: Checkpoint) -> Checkpoint:
    if not all(value.isfinite().all() for value in checkpoint.parameters.values()):
        raise TrainingError("the parameters are no longer finite: try a lower learning rate")
    return checkpoint


def _rank(checkpoint: Checkpoint, validation: DatasetSplit) -> tuple[bool, float]:
    model = checkpoint.model(validation.dataset.device)
    written = write_reports(model, validation, Decoding())
    evaluation = measure_with_image_gain(validation, written)
    return not evaluation.collapsed, evaluation.score


def _advantage_spread(
    of_base: SelfCritic, train: DatasetSplit, teacher: Reader | None, recipe: Recipe
) -> Floats:
    """Each metric's SD of advantages. The same for all trials of a base, whatever their seeds."""
    count = math.ceil(_SPREAD_STUDIES / recipe.batch_size)
    order = islice(batches(len(train), recipe.batch_size, _SPREAD_SEED), count)
    with seeded(_SPREAD_SEED, train.dataset.device), torch.no_grad():
        found = [of_base.attempt(b, *model_inputs(train, teacher, b)).advantages for b in order]
    spread: Floats = np.maximum(np.concatenate(found).std((0, 1)), _MIN_SPREAD)
    return spread


def _curve(values: list[float]) -> list[CurvePoint]:
    """Means over equal stretches, so that a long run's curve stays short."""
    stretch = math.ceil(len(values) / _MAX_CURVE_POINTS)
    return [
        CurvePoint(min(i + stretch, len(values)), float(np.mean(values[i : i + stretch])))
        for i in range(0, len(values), stretch)
    ]
