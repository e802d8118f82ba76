"""Where readers are kept: one with each dataset, and a copy with each base that it taught."""

from pathlib import Path

from filelock import FileLock

from rewardtune.trainer.data.dataset import load_dataset
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.reader.fitting import fit_reader
from rewardtune.trainer.reader.reader import Reader
from rewardtune.trainer.results import OnProgress
from rewardtune.trainer.rewards.registry import EXTRA_REWARDS
from rewardtune.trainer.storage.files import fingerprint

# Raise it whenever a dataset would get another reader, and EVALUATION_VERSION with it.
_VERSION = 1
TEACHER_FILE = "reader.safetensors"


def reader_of(dataset: Path, on_progress: OnProgress) -> Reader:
    """Fitted at first need, and again if its file is damaged."""
    name = fingerprint([_VERSION, *(reward.version for reward in EXTRA_REWARDS)])
    file = dataset / f"reader-{name}.safetensors"
    with FileLock(dataset / ".reader.lock"):
        try:
            return Reader.load(file)
        except InputError:
            reader = fit_reader(load_dataset(dataset).splits["train"], on_progress)
            reader.save(file)
            return reader
