"""Making a dataset's preview table. Only this needs torch and the metrics' compiled loops.

Shapes: N studies, C candidate reports for each, P pool reports, K rewards, H hint values.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor

from rewardtune.trainer.clinical.metrics import found_in
from rewardtune.trainer.data.dataset import Dataset, DatasetSplit, load_dataset
from rewardtune.trainer.data.text import END
from rewardtune.trainer.hardware import seeded
from rewardtune.trainer.metrics.ragged import Ints
from rewardtune.trainer.preview.choosing import Chooser, likeliest
from rewardtune.trainer.preview.own_rewards import with_own_reward
from rewardtune.trainer.preview.policy import Policy
from rewardtune.trainer.preview.table import Candidates, PreviewTable, Singles, table_file
from rewardtune.trainer.reader.reader import Reader, with_intercept
from rewardtune.trainer.reader.storage import reader_of
from rewardtune.trainer.reader.teaching import teaching_merits
from rewardtune.trainer.reader.wording import teachable
from rewardtune.trainer.results import OnProgress, Progress
from rewardtune.trainer.rewards.own import OwnReward
from rewardtune.trainer.rewards.registry import EXTRA_REWARDS
from rewardtune.trainer.settings import PretrainSettings

# A prediction's time grows with the studies, so larger splits are sampled.
MOST_TRAINING, MOST_VALIDATION = 2200, 800
_CANDIDATES = 48
_MIXED_PROBES = 8
_TEACHING_DRAWS = 64
# In the rewards' spreads: more than any short training makes up for.
_UNTAUGHT_PENALTY = 2.0
_STUDIES_AT_ONCE = 64


def keep_table(folder: Path, on_progress: OnProgress, own: Sequence[OwnReward] = ()) -> None:
    """Unless another process has made it meanwhile."""
    dataset = load_dataset(folder)
    file = table_file(folder, dataset.content_id, [reward.id for reward in own])
    with FileLock(folder / f".{file.stem}.lock"):
        if PreviewTable.load(file) is None:
            make_table(dataset, reader_of(dataset, on_progress), on_progress, own).save(file)


def make_table(
    dataset: Dataset, reader: Reader, on_progress: OnProgress, own: Sequence[OwnReward] = ()
) -> PreviewTable:
    on_progress(Progress("choosing reports", 0, 1))
    train, validation = dataset.splits["train"], dataset.splits["val"]
    training, validating = _sample(train, MOST_TRAINING), _sample(validation, MOST_VALIDATION)
    new = (reader.hints(validation.features(part)) for part in validating.split(_STUDIES_AT_ONCE))
    hints = torch.cat([reader.training_hints[training], *new])
    every = _whole_pool(reader, train, hints)
    for reward in own:
        every = with_own_reward(every, reward, reader, train, hints, on_progress)
    candidates, pool, counts = _likeliest(every), dataset.tokens(reader.pool), []
    references = [*train.references(training), *validation.references(validating)]
    for done, row in enumerate(candidates.reports):
        on_progress(Progress("scoring reports", done, len(candidates.reports)))
        first, second = np.split(pool[row], [len(training)])
        both = _counts(train, training, first), _counts(validation, validating, second)
        values = [reward.score([reader.pool[n] for n in row], references) for reward in own]
        counts.append(np.column_stack([*values, np.concatenate(both)]).astype(np.float32))
    return PreviewTable(
        **vars(candidates),
        pool=reader.pool,
        training_studies=len(training),
        validation_ids=[validation.ids[number] for number in validating.tolist()],
        validation_reports=validation.references(validating),
        counts=np.stack(counts),
        written=found_in(reader.pool),
        truth=found_in(references),
        own_rewards=[reward.name for reward in own],
    )


def _sample(studies: DatasetSplit, most: int) -> Tensor:
    return torch.from_numpy(np.sort(np.random.default_rng(0).permutation(len(studies))[:most]))


def _whole_pool(reader: Reader, train: DatasetSplit, hints: Tensor) -> Candidates:
    as_pupils, studies = replace(reader, training_hints=hints), torch.arange(len(hints))
    allowed = teachable(reader.pool, train.reports, PretrainSettings().max_length)
    taught = (-_UNTAUGHT_PENALTY * ~allowed).repeat(len(hints), 1)
    for draw in range(_TEACHING_DRAWS):
        with seeded(draw, torch.device("cpu")):
            taught += teaching_merits(as_pupils, studies) / _TEACHING_DRAWS
    contrasted = [reward.name for reward in EXTRA_REWARDS if reward.contrasted]
    return Candidates(
        rewards=reader.rewards,
        spreads=reader.spreads.numpy(),
        reports=np.arange(len(reader.pool))[:, None].repeat(len(hints), axis=1),
        expected=torch.einsum("hpk,nh->kpn", reader.effects, with_intercept(hints)).numpy(),
        blind=reader.effects[0].T.numpy() * ~np.isin(reader.rewards, contrasted)[:, None],
        taught=taught.T.contiguous().numpy(),
    )


def _likeliest(every: Candidates) -> Candidates:
    """For each study, the reports that any kind of training might give it."""
    rewards, random = len(every.rewards), np.random.default_rng(0)
    weights = np.concatenate([np.eye(rewards), random.dirichlet(np.ones(rewards), _MIXED_PROBES)])
    likelihood = np.zeros_like(every.taught)
    for taught, contrast in product((False, True), (0.0, 0.6)):
        chooser = Chooser.of(every, Policy(False, taught, contrast))
        likelihood += chooser.likelihood(np.concatenate([weights, weights * chooser.scales]))
    kept, studies = likeliest(likelihood, _CANDIDATES), np.arange(likelihood.shape[1])
    return replace(
        every,
        reports=kept,
        expected=np.ascontiguousarray(every.expected[:, kept, studies]),
        taught=every.taught[kept, studies],
    )


def _counts(split: DatasetSplit, studies: Tensor, tokens: Ints) -> Singles:
    measures = split.scorer.measure(tokens, (tokens != END).sum(1), studies.numpy())
    return measures.counts().astype(np.float32)
