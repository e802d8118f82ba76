"""What a worker does around any work."""

import socket
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from rewardtune.search_service.cluster import gpu
from rewardtune.search_service.errors import WorkFailedError
from rewardtune.search_service.home import Home
from rewardtune.search_service.tracking.progress import ProgressWriter
from rewardtune.trainer.results import Progress

T = TypeVar("T")


def perform(work: Callable[[], T], home: Home, progress: Path, uses_our_torch: bool) -> T:
    """The work shows as progress from the moment it has a worker."""
    if not home.database.exists():
        raise WorkFailedError(
            f"The machine {socket.gethostname()} does not see the home folder at "
            f"{home.root}. Mount it at this path on every machine of the cluster."
        )
    try:
        ProgressWriter(progress)(Progress("loading", 0, 1))
        if uses_our_torch and gpu.is_assigned():
            gpu.require_usable()
        return work()
    finally:
        progress.unlink(missing_ok=True)
