"""Arrays that are built once and shared by every process that uses the same folder."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.metrics.checksum import is_whole, seal_of
from rewardtune.trainer.storage.files import atomic_path

# Raise it when the cached arrays change in layout or content, or pycocoevalcap's pin moves.
CACHE_VERSION = 3
_PIECE_BYTES = 2**20

Arrays = dict[str, NDArray[Any]]


def load_or_build(folder: Path | None, name: str, build: Callable[[], Arrays]) -> Arrays:
    path = (folder or user_cache_path("rewardtune")) / f"meteor-v{CACHE_VERSION}-{name}.npz"
    try:
        return _load_or_build(path, build)
    except OSError as error:
        raise InputError(f"cannot keep METEOR's tables in {path.parent}: {error}") from error


def _load_or_build(path: Path, build: Callable[[], Arrays]) -> Arrays:
    if arrays := _load(path):
        return arrays
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not (arrays := _load(path)):
            arrays = build()
            with atomic_path(path) as partial:
                np.savez(partial, allow_pickle=False, **arrays)
                with partial.open("r+b") as file:
                    file.write(seal_of(_pieces(file)))
    return arrays


def _load(path: Path) -> Arrays | None:
    """None if the file is missing or damaged. The archive's own checks miss its headers."""
    try:
        with path.open("rb") as file:
            if not is_whole(_pieces(file)):
                return None
            file.seek(0)
            with np.load(file) as stored:
                return dict(stored)
    except (FileNotFoundError, ValueError):  # Four zeros pass for nothing, sealed.
        return None


def _pieces(file: BinaryIO) -> Iterator[bytes]:
    while piece := file.read(_PIECE_BYTES):
        yield piece
