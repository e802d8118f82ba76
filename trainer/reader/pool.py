"""The training reports among which a reader chooses."""

from collections import Counter

import numpy as np

from rewardtune.trainer.clinical.metrics import found_in
from rewardtune.trainer.data.dataset import DatasetSplit
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.metrics.ragged import Ints
from rewardtune.trainer.reader.wording import in_shared_sentences
from rewardtune.trainer.rewards.samples import ReferenceRewards

_MOST_CANDIDATES = 2000
_JUDGES = 48
_BEST, _COMMONEST, _BEST_PER_FINDING = 200, 60, 8
_REPORTS_AT_ONCE = 16


def choose_pool(train: DatasetSplit, rewards: ReferenceRewards, judges: Ints) -> list[str]:
    """The commonest, the best when given for every study, and the best that name each finding."""
    written = Counter(in_shared_sentences(train.reports))
    candidates = [report for report, _ in written.most_common(_MOST_CANDIDATES)]
    scores = reward_table(train, rewards, candidates, judges[:_JUDGES])[..., : len(METRICS)]
    ranked = np.argsort(-scores.sum((1, 2)), kind="stable")
    per_finding = (ranked[named[ranked]][:_BEST_PER_FINDING] for named in found_in(candidates).T)
    chosen = np.concatenate([np.arange(len(candidates))[:_COMMONEST], ranked[:_BEST], *per_finding])
    return [candidates[number] for number in np.unique(chosen)]


def reward_table(
    train: DatasetSplit, rewards: ReferenceRewards, reports: list[str], studies: Ints
) -> np.ndarray:
    """[reports, studies, K]"""
    starts = range(0, len(reports), _REPORTS_AT_ONCE)
    parts = [train.dataset.tokens(reports[start : start + _REPORTS_AT_ONCE]) for start in starts]
    return np.concatenate([rewards.table(part, studies).astype(np.float32) for part in parts])
