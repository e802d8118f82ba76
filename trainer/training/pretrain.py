"""Cross-entropy pretraining: the base that every trial of a search starts from."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from rewardtune.trainer.data.dataset import DatasetSplit, load_dataset
from rewardtune.trainer.data.studies import STATISTICS_FILE, read_index
from rewardtune.trainer.data.text import FULL_STOP
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.evaluation.measuring import measure, write_reports
from rewardtune.trainer.hardware import device_name, resolve_precision, seeded, threads_for
from rewardtune.trainer.loading import dataset_to_learn
from rewardtune.trainer.models.checkpoint import Checkpoint, ModelSpec
from rewardtune.trainer.models.interface import ReportModel
from rewardtune.trainer.models.laterals import drop_laterals
from rewardtune.trainer.models.layers import drop_channels
from rewardtune.trainer.optimisation.optimiser import Optimiser, cosine, finite, numbered_batches
from rewardtune.trainer.optimisation.passes import Pass, Scored
from rewardtune.trainer.optimisation.resume import ResumeFile
from rewardtune.trainer.reader.reader import Reader
from rewardtune.trainer.reader.storage import TEACHER_FILE, reader_of
from rewardtune.trainer.reader.teaching import frontal_projection, model_inputs, taught_reports
from rewardtune.trainer.reader.wording import teachable
from rewardtune.trainer.results import BaseSummary, CurvePoint, OnProgress, Progress
from rewardtune.trainer.settings import (
    GIVEN_FEATURES,
    TRAINING_VERSION,
    Decoding,
    Precision,
    PretrainSettings,
)
from rewardtune.trainer.writing.rollout import Pause, Rollout, follow, scored_positions


@dataclass
class _History:
    steps: int = 0
    losses_in_epoch: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    """Like the two below, one per finished epoch."""
    validation_losses: list[float] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)


def pretrain(
    dataset: Path, settings: PretrainSettings, folder: Path, on_progress: OnProgress
) -> BaseSummary:
    """Train a new model, and write it into `folder`.

    A taught model is kept as it ends, and any other from the epoch of its lowest validation loss.
    After an interruption, the same call goes on from what it last saved there.
    """
    index = read_index(dataset)
    if settings.model == "mrma" and FULL_STOP not in index.vocabulary:
        raise InputError("mrma writes sentence by sentence, and this dataset has no full stops")
    if index.settings.backbone == GIVEN_FEATURES:
        settings = replace(settings, lateral_dropout=0.0)  # Nothing says where their views lie.
    data = dataset_to_learn(dataset, settings, folder, on_progress)
    train, validation = data.splits["train"], data.splits["val"]
    spec = ModelSpec(settings, data.content_id, data.vocabulary, data.regions, data.channels)
    precision = resolve_precision(settings.precision, data.device, settings.width)
    steps_per_epoch = max(1, len(train) // settings.batch_size)
    steps = settings.epochs * steps_per_epoch

    reader = reader_of(load_dataset(dataset), on_progress) if settings.teaching else None
    model = _new_model(spec, train, reader)
    allowed = teachable(reader.pool, train.reports, settings.max_length) if reader else None
    untaught_steps = steps_per_epoch * int(
        settings.epochs - round(settings.teaching * settings.epochs, 6)
    )
    optimiser = Optimiser(model, settings.gradient_clamp, settings.weight_decay)
    best, history = Checkpoint.of(spec, model), _History()
    # A reader that was fitted again elsewhere may have its hints' signs the other way.
    teacher_id = reader and reader.training_hints[0].tolist()
    resume = ResumeFile(folder, [spec.identity, teacher_id, TRAINING_VERSION])
    if saved := resume.load():
        notes, tensors = saved
        optimiser.restore(tensors["optimiser"])
        best, history = Checkpoint(spec, tensors["best"]), _History(**notes)

    along = teacher_forcing(model, precision, settings.dropout).runner(settings.cuda_graphs)
    order = numbered_batches(len(train), settings.batch_size, settings.seed, history.steps, steps)
    for step, studies in order:
        with seeded((settings.seed, step), data.device), threads_for(settings.width):
            teacher = reader if step > untaught_steps else None
            reports = train.references(studies)
            if teacher and allowed is not None:
                reports = taught_reports(teacher, studies, allowed)
            targets = data.targets(reports, settings.max_length)
            features, *hints = model_inputs(train, reader, studies)
            features = drop_laterals(model.as_seen(features), settings.lateral_dropout)
            features = drop_channels(features, settings.channel_dropout)
            loss = cross_entropy(along(features, targets, *hints))
            value = optimiser.step(loss, _learning_rate(settings, step, steps))
        history.steps = step
        history.losses_in_epoch.append(value)
        if step % steps_per_epoch == 0:
            _close_epoch(history, model, validation)
            # Not by Score: it swings between epochs, and favours early, nearly constant models.
            if teacher or history.validation_losses[-1] == min(history.validation_losses):
                best = Checkpoint.of(spec, model)
        if resume.is_due:
            resume.save(vars(history), optimiser=optimiser.state(), best=best.parameters)
        on_progress(Progress("pretraining", step, steps, loss=value))

    if reader:
        reader.save(folder / TEACHER_FILE)
    best.save(folder)
    resume.remove()
    epoch_ends = range(steps_per_epoch, steps + 1, steps_per_epoch)
    return BaseSummary(
        content_id=best.content_id(),
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        precision=precision,
        loss_curve=list(map(CurvePoint, epoch_ends, history.losses)),
        validation_curve=list(map(CurvePoint, epoch_ends, history.scores)),
        device=device_name(data.device),
    )


def _new_model(spec: ModelSpec, train: DatasetSplit, reader: Reader | None) -> ReportModel:
    data = train.dataset
    with seeded(spec.settings.seed, data.device):
        model = spec.build().to(data.device)
    if spec.settings.model == "mrma":
        model.get_buffer("is_full_stop")[data.words.index(FULL_STOP)] = 1
    if reader:
        model.get_buffer("hint.projection").copy_(reader.projection)
    if spec.settings.lateral_dropout:
        statistics = torch.from_numpy(np.load(data.folder / STATISTICS_FILE))
        model.get_buffer("stand_ins.statistics").copy_(statistics)
        if reader:
            model.get_buffer("hint.frontal_projection").copy_(frontal_projection(reader, train))
    return model


def teacher_forcing(model: ReportModel, precision: Precision = "fp32", dropout: float = 0) -> Pass:
    """Its batch is features and their targets."""

    def roll(model: ReportModel, batch: tuple[Tensor, ...], pause: Pause | None) -> Rollout:
        features, targets, *hints = batch
        return follow(model, model.encode(features, dropout, *hints), targets, dropout, pause)

    return Pass(model, roll, resolve_precision(precision, model.device, model.settings.width))


def cross_entropy(followed: Scored) -> Tensor:
    """Per word."""
    return -followed.log_probabilities.sum() / scored_positions(followed.tokens).sum()


def _close_epoch(history: _History, model: ReportModel, validation: DatasetSplit) -> None:
    history.losses.append(fmean(history.losses_in_epoch))
    history.losses_in_epoch.clear()
    history.validation_losses.append(validation_loss(model, validation, model.settings))
    written = write_reports(model, validation, Decoding())
    history.scores.append(measure(validation, written).score)


@torch.no_grad()
def validation_loss(model: ReportModel, studies: DatasetSplit, settings: PretrainSettings) -> float:
    along = teacher_forcing(model, settings.precision)
    total = words = 0.0
    for batch in studies.inference_batches():
        targets = studies.dataset.targets(studies.references(batch), settings.max_length)
        count = int(scored_positions(targets).sum())
        total += count * cross_entropy(along(studies.features(batch), targets)).item()
        words += count
    return finite(total / words)


def _learning_rate(settings: PretrainSettings, step: int, steps: int) -> float:
    warmup = step / settings.warmup_steps
    decay = 1 / math.sqrt(warmup) if settings.schedule == "noam" else cosine((step - 1) / steps)
    return settings.learning_rate * min(warmup, decay)
