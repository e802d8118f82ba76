"""Where readers are kept: one with each dataset, and a copy with each base that it taught."""

from contextlib import suppress

from filelock import FileLock

from rewardtune.trainer.data.dataset import Dataset
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.reader.fitting import fit_reader
from rewardtune.trainer.reader.reader import Reader
from rewardtune.trainer.results import OnProgress
from rewardtune.trainer.rewards.registry import EXTRA_REWARDS
from rewardtune.trainer.storage.files import fingerprint

# Raise it whenever a dataset would get another reader, and EVALUATION_VERSION with it.
_VERSION = 1
TEACHER_FILE = "reader.safetensors"


def reader_of(dataset: Dataset, on_progress: OnProgress) -> Reader:
    """Fitted at first need, and again if its file is damaged."""
    made_of = [_VERSION, dataset.content_id, *(reward.version for reward in EXTRA_REWARDS)]
    file = dataset.folder / f"reader-{fingerprint(made_of)}.safetensors"
    with suppress(InputError):
        return Reader.load(file)
    with FileLock(dataset.folder / ".reader.lock"):
        with suppress(InputError):  # Another process may have fitted it meanwhile.
            return Reader.load(file)
        reader = fit_reader(dataset.splits["train"], on_progress)
        reader.save(file)
        return reader
