"""Arrays that are built once and shared by every process that uses the same folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from trainer.files import atomic_path

# Raise it when the cached arrays change in layout or content, or pycocoevalcap's pin moves.
CACHE_VERSION = 1

Arrays = dict[str, NDArray[Any]]


def load_or_build(folder: Path | None, name: str, build: Callable[[], Arrays]) -> Arrays:
    path = (folder or user_cache_path("rewardtune")) / f"meteor-v{CACHE_VERSION}-{name}.npz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                arrays = build()
                with atomic_path(path) as partial:
                    np.savez(partial, allow_pickle=False, **arrays)
                return arrays
    with np.load(path) as stored:
        return dict(stored)
