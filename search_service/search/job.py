"""What a search asks of a worker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from rewardtune.search_service.runners.base import Runner, Task, TrialResult
from rewardtune.search_service.tracking.meters import Meter

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    """One training, or many quick trials, with the meter by which the search pays for them."""

    runner: Runner
    tasks: Sequence[Task]
    meter: Meter

    @property
    def key(self) -> str:
        return self.tasks[0].key

    def __call__(self) -> list[TrialResult]:
        with self.meter.running():
            return self.runner.run(self.tasks)


class OnAWorker(Protocol):
    """`Workers.call`, for those who must not import Ray."""

    def __call__(self, work: Callable[[], T], key: str, /) -> T: ...
