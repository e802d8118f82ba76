"""What decides a dataset's reader. Asking needs no torch."""

from rewardtune.trainer.rewards.registry import EXTRA_REWARDS
from rewardtune.trainer.storage.files import fingerprint

# Raise it whenever a dataset would get another reader, and EVALUATION_VERSION with it.
_VERSION = 2


def reader_id(dataset_id: str) -> str:
    return fingerprint([_VERSION, dataset_id, *(reward.version for reward in EXTRA_REWARDS)])
