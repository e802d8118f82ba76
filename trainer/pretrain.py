"""Cross-entropy pretraining: the base that every trial of a search starts from."""

import math
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor

from trainer.data.dataset import DatasetSplit, load_dataset
from trainer.decoding import follow, scored_positions
from trainer.evaluation import measure, write_reports
from trainer.hardware import autocast, resolve_precision, seeded
from trainer.models.checkpoint import Checkpoint, ModelSpec
from trainer.models.interface import ReportModel
from trainer.optimisation import Optimiser, batches, cosine, finite
from trainer.results import BaseSummary, CurvePoint, OnProgress, Progress
from trainer.settings import Decoding, PretrainSettings


def pretrain(
    dataset: Path, settings: PretrainSettings, folder: Path, on_progress: OnProgress
) -> BaseSummary:
    """Train a new model, and write the epoch with the lowest validation loss into `folder`."""
    data = load_dataset(dataset)
    train, validation = data.splits["train"], data.splits["val"]
    spec = ModelSpec(settings, data.content_id, data.vocabulary, data.regions, data.channels)
    precision = resolve_precision(settings.precision, data.device, settings.width)
    steps_per_epoch = max(1, len(train) // settings.batch_size)
    steps = settings.epochs * steps_per_epoch
    order = batches(len(train), settings.batch_size, settings.seed)
    losses, loss_curve, validation_curve, lowest_loss = [], [], [], math.inf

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
                written = write_reports(model, validation, settings.max_length, Decoding())
                validation_curve.append(CurvePoint(step, measure(validation, written).score))
                # Not by Score: it swings between epochs, and favours early, nearly constant models.
                if (held_out := validation_loss(model, validation, settings)) < lowest_loss:
                    best, lowest_loss = Checkpoint.of(spec, model), held_out

    best.save(folder)
    return BaseSummary(
        content_id=best.content_id(),
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        precision=precision,
        loss_curve=loss_curve,
        validation_curve=validation_curve,
    )


def cross_entropy(model: ReportModel, features: Tensor, targets: Tensor, dropout: float) -> Tensor:
    rollout = follow(model, model.encode(features, dropout), targets, dropout)
    return -rollout.log_probabilities(model).sum() / scored_positions(targets).sum()


@torch.no_grad()
def validation_loss(model: ReportModel, studies: DatasetSplit, settings: PretrainSettings) -> float:
    total = words = 0.0
    for batch in studies.inference_batches():
        targets = studies.targets(batch, settings.max_length)
        count = int(scored_positions(targets).sum())
        total += count * cross_entropy(model, studies.features(batch), targets, dropout=0).item()
        words += count
    return finite(total / words)


def _learning_rate(settings: PretrainSettings, step: int, steps: int) -> float:
    warmup = step / settings.warmup_steps
    decay = 1 / math.sqrt(warmup) if settings.schedule == "noam" else cosine((step - 1) / steps)
    return settings.learning_rate * min(warmup, decay)
