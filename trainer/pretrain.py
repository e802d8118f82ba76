"""Cross-entropy pretraining: the base that every trial of a search starts from."""

import math
from pathlib import Path
from statistics import fmean

from torch import Tensor

from trainer.data.dataset import load_dataset
from trainer.decoding import follow, scored_positions
from trainer.hardware import autocast, resolve_precision, seeded
from trainer.models.checkpoint import Checkpoint, ModelSpec
from trainer.models.interface import ReportModel
from trainer.optimisation import BestOnValidation, Optimiser, batches, cosine
from trainer.results import BaseSummary, CurvePoint, OnProgress, Progress
from trainer.settings import PretrainSettings


def pretrain(
    dataset: Path, settings: PretrainSettings, folder: Path, on_progress: OnProgress
) -> BaseSummary:
    """Train a new model, and write the epoch that is best on validation into `folder`."""
    data = load_dataset(dataset)
    train = data.splits["train"]
    spec = ModelSpec(settings, data.content_id, data.vocabulary, data.regions, data.channels)
    precision = resolve_precision(settings.precision, data.device, settings.width)
    steps_per_epoch = max(1, len(train) // settings.batch_size)
    steps = settings.epochs * steps_per_epoch
    order = batches(len(train), settings.batch_size, settings.seed)
    selection, loss_curve, losses = BestOnValidation(data), [], []

    with seeded(settings.seed, data.device):
        model = spec.build().to(data.device)
        optimiser = Optimiser(model, settings.gradient_clamp)
        for step, studies in zip(range(1, steps + 1), order, strict=False):
            targets = train.targets(studies, settings.max_length)
            with autocast(data.device, precision):
                loss = cross_entropy(model, train.features(studies), targets, settings.dropout)
            losses.append(optimiser.step(loss, _learning_rate(settings, step, steps)))
            on_progress(Progress("pretraining", step, steps, loss=losses[-1]))
            if step % steps_per_epoch == 0:
                loss_curve.append(CurvePoint(step, fmean(losses[-steps_per_epoch:])))
                selection.offer(step, Checkpoint.of(spec, model))

    selection.best.save(folder)
    return BaseSummary(
        content_id=selection.best.content_id(),
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        precision=precision,
        loss_curve=loss_curve,
        validation_curve=selection.curve,
    )


def cross_entropy(model: ReportModel, features: Tensor, targets: Tensor, dropout: float) -> Tensor:
    rollout = follow(model, model.encode(features, dropout), targets, dropout)
    return -rollout.log_probabilities(model).sum() / scored_positions(targets).sum()


def _learning_rate(settings: PretrainSettings, step: int, steps: int) -> float:
    warmup = step / settings.warmup_steps
    decay = 1 / math.sqrt(warmup) if settings.schedule == "noam" else cosine((step - 1) / steps)
    return settings.learning_rate * min(warmup, decay)
