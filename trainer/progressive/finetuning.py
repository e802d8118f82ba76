"""Training the second stage: BART learns to write each training report from its true concepts."""

import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path

import torch

from rewardtune.trainer.data.dataset import Dataset, DatasetSplit
from rewardtune.trainer.data.text import build_vocabulary
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.hardware import autocast, resolve_precision, seeded
from rewardtune.trainer.optimisation.optimiser import Optimiser, cosine, finite
from rewardtune.trainer.optimisation.resume import ResumeFile
from rewardtune.trainer.progressive.location import BART_FILE
from rewardtune.trainer.progressive.network import Bart, Pair
from rewardtune.trainer.progressive.second_stage import (
    Header,
    SecondStage,
    cut,
    load_stage,
    save_stage,
    true_concepts,
)
from rewardtune.trainer.results import OnProgress, Progress
from rewardtune.trainer.settings import TRAINING_VERSION, PretrainSettings
from rewardtune.trainer.storage.files import fingerprint

STAGE = "pretraining BART"
_WARMUP_SHARE = 0.05
_VALIDATION_BATCH = 16
_BATCHES_PER_POOL = 8
# The concept stage's other settings may change, and BART need not be trained again.
_SHARED_SETTINGS = ("max_length", "gradient_clamp", "seed", "precision")


@dataclass
class _History:
    losses: list[float] = field(default_factory=list)
    """Of each step so far."""
    validation_losses: list[tuple[float, int]] = field(default_factory=list)
    """With their steps: each epoch's last, and the last of all."""


def train_bart(
    data: Dataset, settings: PretrainSettings, folder: Path, on_progress: OnProgress
) -> SecondStage:
    """Write into `folder` the epoch with the lowest validation loss, unless it is there already.

    After an interruption, the same call goes on from what it last saved there.
    """
    concepts, reports = _texts(data.splits["train"], settings)
    validation_texts = _texts(data.splits["val"], settings)
    own = {k: v for k, v in asdict(settings).items() if "bart" in k or k in _SHARED_SETTINGS}
    # The concepts are in it, since a new release's labeller may find others.
    training = fingerprint([data.content_id, own, concepts, validation_texts, TRAINING_VERSION])
    with suppress(InputError):  # It is missing or damaged.
        if (stage := load_stage(folder / BART_FILE)).header.training == training:
            return stage

    steps, device = settings.bart_steps, data.device
    on_progress(Progress("loading BART", 0, 1))
    with seeded(settings.seed, device):
        bart = Bart.published(settings.bart, [*concepts, *reports], device)
    train, validation = _pairs(bart, concepts, reports), _pairs(bart, *validation_texts)
    precision = resolve_precision(settings.precision, device, bart.shape["d_model"])
    steps_per_epoch = max(1, len(train) // settings.bart_batch_size)

    optimiser, history = Optimiser(bart, settings.gradient_clamp), _History()
    resume, best = ResumeFile(folder, training), dict[str, torch.Tensor]()
    if saved := resume.load():
        notes, tensors = saved
        optimiser.restore(tensors["optimiser"])
        history = _History(notes["losses"], list(map(tuple, notes["validation_losses"])))
        best = tensors["best"]

    # By the mean, so that a piece counts as much in a batch of long reports as in one of short.
    pieces_per_batch = _pieces(train) / steps_per_epoch
    order = enumerate(_batches(train, settings.bart_batch_size, settings.seed), start=1)
    for step, batch in islice(order, len(history.losses), steps):
        with seeded((settings.seed, step), device), autocast(device, precision):
            loss = bart.train().cross_entropy(batch) / pieces_per_batch
        history.losses.append(optimiser.step(loss, _learning_rate(settings, step)))
        if step % steps_per_epoch == 0 or step == steps:
            with autocast(device, precision):
                history.validation_losses.append((_validation_loss(bart, validation), step))
            if min(history.validation_losses)[1] == step:
                best = bart.weights()
        if resume.is_due:
            resume.save(vars(history), optimiser=bart.untied(optimiser.state()), best=best)
        on_progress(Progress(STAGE, step, steps, loss=history.losses[-1]))

    header = Header(
        dataset_id=data.content_id,
        training=training,
        shape=bart.shape,
        tokenizer=bart.alphabet.tokenizer,
        pieces=bart.alphabet.kept,
        concept_words=build_vocabulary(concepts, min_count=1),
        max_length=settings.max_length,
        max_pieces=max(len(report) for _, report in train),
        beam=settings.bart_beam,
        precision=settings.precision,
        validation_losses=history.validation_losses,
    )
    save_stage(folder / BART_FILE, header, best)
    resume.remove()
    return load_stage(folder / BART_FILE)


def _texts(studies: DatasetSplit, settings: PretrainSettings) -> tuple[list[str], list[str]]:
    """The concepts and the reports."""
    reports = [cut(report, settings.max_length) for report in studies.reports]
    return [true_concepts(report, settings.max_length) for report in reports], reports


def _pairs(bart: Bart, concepts: list[str], reports: list[str]) -> list[Pair]:
    return list(zip(bart.encode(concepts), bart.encode(reports), strict=True))


def _learning_rate(settings: PretrainSettings, step: int) -> float:
    steps = settings.bart_steps
    warmup = step / (_WARMUP_SHARE * steps)
    return settings.bart_learning_rate * min(warmup, cosine((step - 1) / steps))


def _batches(pairs: list[Pair], size: int, seed: int) -> Iterator[list[Pair]]:
    """Epoch after epoch. A batch's pairs are alike in length: mixed, a third would be padding."""
    luck, pool = random.Random(seed), size * _BATCHES_PER_POOL
    while True:
        epoch = luck.sample(pairs, len(pairs) - len(pairs) % min(size, len(pairs)))
        pools = (epoch[start : start + pool] for start in range(0, len(epoch), pool))
        batches = [batch for each in pools for batch in _by_length(each, size)]
        yield from luck.sample(batches, len(batches))


def _by_length(pairs: list[Pair], size: int) -> list[list[Pair]]:
    ordered = sorted(pairs, key=lambda pair: len(pair[0]) + len(pair[1]))
    return [ordered[start : start + size] for start in range(0, len(pairs), size)]


def _pieces(pairs: list[Pair]) -> int:
    return sum(len(report) for _, report in pairs)


@torch.no_grad()
def _validation_loss(bart: Bart, pairs: list[Pair]) -> float:
    losses = map(bart.eval().cross_entropy, _by_length(pairs, _VALIDATION_BATCH))
    return finite(sum(loss.item() for loss in losses) / _pieces(pairs))
