"""What a worker is asked to do."""

import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from rewardtune.search_service.cluster import gpu
from rewardtune.search_service.errors import WorkFailedError
from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.base import Outcome, Runner, Task
from rewardtune.search_service.tracking.progress import ProgressWriter
from rewardtune.trainer.results import Progress

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    runner: Runner
    tasks: Sequence[Task]

    @property
    def key(self) -> str:
        return self.tasks[0].key

    def __call__(self) -> list[Outcome]:
        return self.runner.run(self.tasks)


class OnAWorker(Protocol):
    """Runs work on a worker, waits for it, and tries again if the worker is lost."""

    def __call__(self, work: Callable[[], T], key: str, /) -> T: ...


@dataclass(frozen=True)
class Errand(Generic[T]):
    """Work on the model with this key, which shows as progress from the moment it has a worker."""

    home: Home
    key: str
    work: Callable[[], T]
    uses_our_torch: bool

    @property
    def progress_file(self) -> Path:
        return self.home.progress(self.key)

    def __call__(self) -> T:
        if not self.home.database.exists():
            raise WorkFailedError(
                f"The machine {socket.gethostname()} does not see the home folder at "
                f"{self.home.root}. Mount it at this path on every machine of the cluster."
            )
        try:
            ProgressWriter(self.progress_file)(Progress("loading", 0, 1))
            if self.uses_our_torch and gpu.is_assigned():
                gpu.require_usable()
            return self.work()
        finally:
            self.progress_file.unlink(missing_ok=True)
