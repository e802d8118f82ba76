"""Fitting a reader, on training studies alone.

Ridge regression predicts each pool report's rewards from a study's features. Most of that is noise,
so only the main components of the predictions are kept, as the hint, and the rewards are regressed
on those afresh.

Shapes: A anchors, the training studies that it is fitted on; P pool reports, K rewards.
"""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from rewardtune.trainer.data.dataset import DatasetSplit
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.models.hint import HINT_SIZE, flatten
from rewardtune.trainer.models.onednn import product
from rewardtune.trainer.reader.pool import choose_pool, reward_table
from rewardtune.trainer.reader.reader import Reader, with_intercept
from rewardtune.trainer.reader.splicing import ROUNDS, with_spliced_reports
from rewardtune.trainer.results import OnProgress, Progress
from rewardtune.trainer.rewards.registry import EXTRA_REWARDS, REWARDS
from rewardtune.trainer.rewards.samples import ReferenceRewards

# The kernel grows with their square, so a larger training split is sampled.
MAX_ANCHORS = 4096
_RIDGES = (0.01, 0.03, 0.1, 0.3, 1.0, 2.0, 4.0, 8.0, 16.0)
_TEXT_COMPONENTS, _JUDGED_COMPONENTS = 16, 4
_LANDMARKS, _LANDMARK_RIDGE = 96, 0.04
_STUDIES_AT_ONCE = 64
_MIN_SPREAD = 1e-3
_STEPS = 3 + ROUNDS


def fit_reader(train: DatasetSplit, on_progress: OnProgress) -> Reader:
    anchors = np.random.default_rng(0).permutation(len(train))[:MAX_ANCHORS]
    rewards = ReferenceRewards(train.scorer, EXTRA_REWARDS)
    on_progress(Progress("reader", 0, _STEPS))
    pool = choose_pool(train, rewards, anchors)
    on_progress(Progress("reader", 1, _STEPS))
    table = torch.from_numpy(reward_table(train, rewards, pool, anchors)).transpose(0, 1)
    on_progress(Progress("reader", 2, _STEPS))
    spreads = table.var(1, correction=0).mean(0).sqrt().clamp(min=_MIN_SPREAD)
    scaled = table / spreads

    def flattened(studies: Tensor) -> Tensor:
        return flatten(train.features(studies).cpu())

    numbers = torch.from_numpy(anchors)
    inputs = torch.cat([flattened(part) for part in numbers.split(_STUDIES_AT_ONCE)])
    ridge, projection, anchor_hints = _regress(inputs, scaled, train.dataset.regions == 1)
    hints = torch.empty(len(train), HINT_SIZE)
    # In place: small results kept between the large batches would pin the heap that those free.
    for part in torch.arange(len(train)).split(_STUDIES_AT_ONCE):
        hints[part] = flattened(part) @ projection
    hints[numbers] = anchor_hints

    solve = torch.linalg.pinv(with_intercept(anchor_hints).double(), rtol=1e-4).float()
    effects = torch.einsum("ha,apk->hpk", solve, table)
    smoothing = _smoothing(scaled[:_LANDMARKS].flatten(1), (effects / spreads).flatten(1))
    landmarks = numbers[:_LANDMARKS]
    reader = Reader(
        pool, list(REWARDS), ridge, projection, hints, effects, spreads, landmarks, smoothing
    )

    def effects_by(mapping: Tensor, studies: Tensor, reports: list[str]) -> Tensor:
        found = torch.from_numpy(reward_table(train, rewards, reports, studies.numpy()))
        return (mapping @ found).transpose(0, 1)

    guess, measure = partial(effects_by, smoothing, landmarks), partial(effects_by, solve, numbers)
    for done in range(ROUNDS):
        on_progress(Progress("reader", 3 + done, _STEPS))
        reader = with_spliced_reports(reader, guess, measure, seed=done)
    return reader


def _regress(
    inputs: Tensor, scaled: Tensor, inputs_are_centred: bool
) -> tuple[float, Tensor, Tensor]:
    """The ridge, the projection to hints, and the anchors' leave-one-out hints.

    Standardising centres the inputs where they have one region. Each study is then minus the sum
    of the others, which gives its target away unless the others' are centred without it.
    """
    # Only which report suits a study matters, not how well all of them do.
    centred = scaled - scaled.mean(0)
    centred -= centred.mean(1, keepdim=True)
    text, extra = centred[..., : len(METRICS)].sum(2), centred[..., len(METRICS) :].sum(2)
    spectrum: tuple[Tensor, Tensor] = torch.linalg.eigh(product(inputs, inputs))
    values, vectors = spectrum[0].clamp(min=0), spectrum[1]

    def from_others(targets: Tensor, ridge: float) -> Tensor:
        kept = values / (values + ridge)
        own = (vectors**2 @ kept).unsqueeze(1)
        fitted = vectors @ (kept.unsqueeze(1) * (vectors.T @ targets))
        return (fitted - own * targets) / (1 - own)

    def left_out(targets: Tensor, ridge: float) -> Tensor:
        if not inputs_are_centred:
            return from_others(targets, ridge)
        of_a_constant = from_others(torch.ones(len(targets), 1), ridge)
        return from_others(targets, ridge) + targets * (of_a_constant - 1) / max(
            len(targets) - 1, 1
        )

    # On the targets' main components: the many others are noise, and would ask for any ridge.
    main = text @ torch.linalg.svd(text, full_matrices=False)[2][:_JUDGED_COMPONENTS].T
    ridge = min(_RIDGES, key=lambda each: float(F.mse_loss(left_out(main, each), main)))
    targets = torch.cat(
        [
            part @ _components(left_out(part, ridge), count)
            for part, count in ((text, _TEXT_COMPONENTS), (extra, HINT_SIZE - _TEXT_COMPONENTS))
        ],
        1,
    )
    dual = vectors @ (vectors.T @ targets / (values + ridge).unsqueeze(1))
    return ridge, inputs.T @ dual, left_out(targets, ridge)


def _components(predicted: Tensor, count: int) -> Tensor:
    """[P, count]: to principal components of variance 1, and zeros for any that it lacks."""
    _, sizes, directions = torch.linalg.svd(predicted / len(predicted) ** 0.5, full_matrices=False)
    real = sizes[:count] > _MIN_SPREAD
    whitening = directions[:count][real].T / sizes[:count][real]
    return F.pad(whitening, (0, count - whitening.shape[1]))


def _smoothing(at_landmarks: Tensor, effects: Tensor) -> Tensor:
    """One linear map for all rewards, from [L, P * K] to [1 + H, P * K]."""
    ridge = _LANDMARK_RIDGE * at_landmarks.shape[1] * torch.eye(len(at_landmarks))
    gram = at_landmarks @ at_landmarks.T + ridge
    solved: Tensor = torch.linalg.solve(gram.double(), (at_landmarks @ effects.T).double())
    return solved.T.float()
