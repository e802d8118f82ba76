"""Long work in a folder, which goes on over several attempts and is never done twice."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, Self, TypeVar

from pydantic import BaseModel, ValidationError

from rewardtune.trainer.results import OnProgress, Progress
from rewardtune.trainer.storage.files import write_json

T = TypeVar("T")
SECONDS_BETWEEN_TALLIES = 1


class Record(BaseModel, Generic[T]):
    """Written after all else in a folder, so that its presence says the work is whole.

    Whoever calls `find` and then `make` holds `Home.sole_use` of the folder.
    """

    seconds: float
    """Of all attempts, with what they lost when they died."""
    summary: T

    @staticmethod
    def path(folder: Path) -> Path:
        return folder / "record.json"

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json(cls.path(folder).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    @classmethod
    def make(cls, folder: Path, work: Callable[[OnProgress], T], on_progress: OnProgress) -> Self:
        """`work` goes on from whatever earlier attempts left in the folder."""
        folder.mkdir(parents=True, exist_ok=True)
        for half_written in folder.glob(".*"):
            half_written.unlink()
        clock = _Clock(folder / "seconds.json")

        def tally_and_report(progress: Progress) -> None:
            clock.tally()
            on_progress(progress)

        summary = work(tally_and_report)
        record = cls(seconds=clock.seconds, summary=summary)
        write_json(cls.path(folder), record.model_dump(mode="json"))
        clock.file.unlink(missing_ok=True)
        return record


class _Clock:
    """Keeps its reading in a file, since an attempt gets no warning of its death."""

    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            self._tallied = float(file.read_bytes())
        except (FileNotFoundError, ValueError):
            self._tallied = 0
        self._zero = time.perf_counter() - self._tallied

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._zero

    def tally(self) -> None:
        if self.seconds - self._tallied >= SECONDS_BETWEEN_TALLIES:
            self._tallied = self.seconds
            write_json(self.file, self._tallied, durable=False)
