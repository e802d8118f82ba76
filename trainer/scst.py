"""Self-critical training with a weighted hybrid reward (Eq. 19-20 of Xu et al.): one trial.

Shapes: B studies, S samples per study, K metrics.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.optim.swa_utils import AveragedModel

from trainer.data.dataset import DatasetSplit, load_dataset
from trainer.decoding import Rollout, greedy, lengths, sample, scored_positions
from trainer.errors import InputError, TrainingError
from trainer.evaluation import load_checkpoint, measure, write_reports
from trainer.hardware import autocast, resolve_precision, seeded
from trainer.metrics.names import METRICS
from trainer.models.checkpoint import Checkpoint
from trainer.models.interface import ReportModel
from trainer.optimisation import Optimiser, batches, cosine
from trainer.results import CurvePoint, OnProgress, Progress, TrainingSummary
from trainer.settings import Decoding, Recipe

Floats = NDArray[np.float64]

_SPREAD_SEED = 0
_SPREAD_STUDIES = 192
# A metric that the base cannot move yet would otherwise be scaled up without bound.
_MIN_SPREAD = 1e-3
_MAX_CURVE_POINTS = 200

_spreads: dict[tuple[str, Recipe], Floats] = {}


@dataclass(frozen=True)
class Attempts:
    """Sampled reports, and how they scored."""

    rollout: Rollout
    rewards: Floats
    """[B * S, K]"""
    advantages: Floats
    """[B * S, K]: rewards less their baseline."""


class _Selection:
    """Keeps the checkpoint with the best Score, and a collapsed one only for want of any other."""

    def __init__(self, validation: DatasetSplit) -> None:
        self.curve: list[CurvePoint] = []
        self.best: Checkpoint
        self._validation = validation
        self._rank = (False, -math.inf)

    def offer(self, step: int, checkpoint: Checkpoint) -> None:
        if not all(value.isfinite().all() for value in checkpoint.parameters.values()):
            raise TrainingError("the parameters are no longer finite: try a lower learning_rate")
        studies, max_length = self._validation, checkpoint.spec.settings.max_length
        model = checkpoint.model(studies.dataset.device)
        evaluation = measure(studies, write_reports(model, studies, max_length, Decoding()))
        self.curve.append(CurvePoint(step, evaluation.score))
        rank = (not evaluation.collapsed, evaluation.score)
        if rank > self._rank:
            self.best, self._rank = checkpoint, rank


def train_trial(
    dataset: Path,
    base: Path,
    recipe: Recipe,
    weights: Mapping[str, float],
    seed: int,
    folder: Path,
    on_progress: OnProgress,
) -> TrainingSummary:
    """Train from `base` and write the model into `folder`. Only the weights' ratios matter."""
    shares = _shares(weights)
    data = load_dataset(dataset)
    train, start = data.splits["train"], load_checkpoint(data, base)
    spec, max_length = start.spec, start.spec.settings.max_length
    precision = resolve_precision(recipe.precision, data.device, spec.settings.width)
    with autocast(data.device, precision):
        spread = _advantage_spread(start, train, recipe)
    raw_weights = shares / spread if recipe.scale_advantages else shares
    raw_weights = raw_weights / raw_weights.sum()

    model = start.model(data.device)
    optimiser, average = Optimiser(model, recipe.gradient_clamp), AveragedModel(model)
    selection, rewards = _Selection(data.splits["val"]), []
    order = islice(batches(len(train), recipe.batch_size, seed), recipe.steps)
    with seeded(seed, data.device):
        for step, studies in enumerate(order, start=1):
            with autocast(data.device, precision):
                attempts = attempt(model, train, studies, recipe, max_length)
                advantages = attempts.advantages @ raw_weights
                loss = policy_loss(model, attempts.rollout, advantages, recipe.temperature)
            progress = (step - 1) * recipe.cosine_cycles % recipe.steps / recipe.steps
            optimiser.step(
                loss, recipe.learning_rate * min(step / recipe.warmup_steps, cosine(progress))
            )
            rewards.append(float(attempts.rewards.mean(0) @ raw_weights))
            on_progress(Progress("training", step, recipe.steps, reward=rewards[-1]))

            averaging = step > (1 - recipe.average_last) * recipe.steps
            if averaging:
                average.update_parameters(model)
            if step * recipe.checkpoints % recipe.steps < recipe.checkpoints:
                selection.offer(step, Checkpoint.of(spec, average.module if averaging else model))

    selection.best.save(folder)
    return TrainingSummary(
        reward_curve=_curve(rewards),
        validation_curve=selection.curve,
        advantage_spread=dict(zip(METRICS, spread.tolist(), strict=True)),
        raw_weights=dict(zip(METRICS, raw_weights.tolist(), strict=True)),
    )


def attempt(
    model: ReportModel, train: DatasetSplit, studies: Tensor, recipe: Recipe, max_length: int
) -> Attempts:
    def score(tokens: Tensor) -> Floats:
        tokens = tokens.cpu()
        references = studies.repeat_interleave(len(tokens) // len(studies))
        scores = train.scorer.per_report(
            tokens.numpy(), lengths(tokens).numpy(), references.numpy()
        )
        return scores.reshape(len(studies), -1, len(METRICS))

    # Without dropout in the encoder, one pass of it serves every sample and the greedy baseline.
    with torch.set_grad_enabled(recipe.train_encoder and torch.is_grad_enabled()):
        memory = model.encode(train.features(studies))
    rollout = sample(model, memory, recipe.samples, max_length, recipe.temperature, recipe.dropout)
    rewards = score(rollout.tokens)
    if recipe.baseline == "other-samples":
        baseline = (rewards.sum(1, keepdims=True) - rewards) / (recipe.samples - 1)
    else:
        penalty = recipe.baseline == "greedy-with-penalty"
        baseline = score(greedy(model, memory, max_length, penalty))
    flat = (-1, len(METRICS))
    return Attempts(rollout, rewards.reshape(flat), (rewards - baseline).reshape(flat))


def policy_loss(
    model: ReportModel, rollout: Rollout, advantages: Floats, temperature: float
) -> Tensor:
    """The loss whose gradient is Eq. 20, per word written."""
    per_report = rollout.log_probabilities(model, temperature).sum(1)
    gain = per_report * torch.from_numpy(advantages).to(per_report)
    return -gain.sum() / scored_positions(rollout.tokens).sum()


def _shares(weights: Mapping[str, float]) -> Floats:
    for metric, weight in weights.items():
        if metric not in METRICS:
            raise InputError(f"there is no metric {metric!r}: choose from {', '.join(METRICS)}")
        if not 0 <= weight < math.inf:
            raise InputError(f"the weight of {metric} must be zero or more, not {weight}")
    vector = np.array([weights.get(metric, 0) for metric in METRICS], dtype=np.float64)
    if not vector.any():
        raise InputError("at least one weight must be above zero")
    return vector / float(vector.sum())


def _advantage_spread(base: Checkpoint, train: DatasetSplit, recipe: Recipe) -> Floats:
    """Each metric's SD of advantages. The same for all trials of a base, whatever their seeds."""
    key = (base.content_id(), recipe)
    if key not in _spreads:
        device, max_length = train.dataset.device, base.spec.settings.max_length
        model = base.model(device)
        count = math.ceil(_SPREAD_STUDIES / recipe.batch_size)
        order = islice(batches(len(train), recipe.batch_size, _SPREAD_SEED), count)
        with seeded(_SPREAD_SEED, device), torch.no_grad():
            found = [attempt(model, train, batch, recipe, max_length).advantages for batch in order]
        _spreads[key] = np.maximum(np.concatenate(found).std(0), _MIN_SPREAD)
    return _spreads[key]


def _curve(values: list[float]) -> list[CurvePoint]:
    """Means over equal stretches, so that a long run's curve stays short."""
    stretch = math.ceil(len(values) / _MAX_CURVE_POINTS)
    return [
        CurvePoint(min(i + stretch, len(values)), float(np.mean(values[i : i + stretch])))
        for i in range(0, len(values), stretch)
    ]
