"""A side process that outlives its call, so that the next imports and loads nothing."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from rewardtune.search_service.processes.side_process import SideProcess

T = TypeVar("T")

# Then the process ends, and its memory and its share of a GPU go back to training.
IDLE_SECONDS = 600


class WarmProcess:
    """It starts at its first call. Calls take turns, so a burst costs no more memory than one."""

    def __init__(self, log: Path) -> None:
        self._log, self._turn = log, threading.Lock()
        self._process: SideProcess | None = None
        self._idle: threading.Timer | None = None

    def call(self, work: Callable[[], T]) -> T:
        with self._turn:
            if self._idle:
                self._idle.cancel()
            if self._process is None or not self._process.alive:
                self._process = SideProcess.start(self._log)
            try:
                return self._process.call(work)
            finally:
                self._idle = threading.Timer(IDLE_SECONDS, self._retire)
                self._idle.daemon = True
                self._idle.start()

    def close(self) -> None:
        """Does not wait for a call, which may be the evaluation of a whole split."""
        if self._process:
            self._process.kill()
        self._retire()

    def _retire(self) -> None:
        with self._turn:
            if self._process:
                self._process.close()
            self._process = None
