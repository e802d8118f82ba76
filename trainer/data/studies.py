"""The text side of a dataset's folder. Reading it needs neither torch nor numba."""

import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.results import Split
from rewardtune.trainer.settings import DataSettings
from rewardtune.trainer.storage.files import write_json

SPLITS: tuple[Split, ...] = get_args(Split)
FEATURES_FILE = "features.npy"
STATISTICS_FILE = "feature_statistics.npy"
"""[2, channels]: each channel's mean and spread over the training studies."""
INDEX_FILE = "index.json"


@dataclass(frozen=True, slots=True)
class StoredStudy:
    id: str
    split: Split
    report: str
    """Tokenised, and whole: neither cut to a length nor with rare words replaced."""


@dataclass(frozen=True)
class OwnBackbone:
    """Apart from the settings, which a request may name."""

    location: str
    """A model's name on the Hugging Face hub, or its folder."""
    digest: str
    """Of its weights."""


@dataclass(frozen=True, eq=False)
class Index:
    content_id: str
    settings: DataSettings
    vocabulary: list[str]
    studies: list[StoredStudy]
    """In the order of the features' rows."""
    own_backbone: OwnBackbone | None = None
    drafts: bool = False
    """Its large JPEGs were scaled as they were decoded, and so must its models' be."""

    def save(self, folder: Path) -> None:
        write_json(folder / INDEX_FILE, asdict(self))


def read_index(folder: Path) -> Index:
    """The same object for as long as the file stays the same."""
    file = folder / INDEX_FILE
    if not file.is_file():
        raise InputError(f"there is no dataset in {folder}")
    status = file.stat()
    return _read_index(file, (status.st_ino, status.st_mtime_ns))


@lru_cache(maxsize=4)
def _read_index(file: Path, _version: tuple[int, int]) -> Index:
    stored = json.loads(file.read_bytes())
    return Index(
        stored["content_id"],
        DataSettings(**stored["settings"]),
        stored["vocabulary"],
        [StoredStudy(study["id"], study["split"], study["report"]) for study in stored["studies"]],
        own_backbone_in(stored),
        stored.get("drafts", False),
    )


def own_backbone_in(document: dict[str, Any]) -> OwnBackbone | None:
    return OwnBackbone(**fields) if (fields := document.get("own_backbone")) else None
