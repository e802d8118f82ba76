"""Writing reports for new X-rays, in a process that stays warm between calls."""

import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from search_service.home import Home
from search_service.models.finding import caveats
from search_service.schemas.models import GeneratedReport, Model
from search_service.side_process import SideProcess
from trainer.exported import NOT_FOR_DIAGNOSIS
from trainer.settings import Decoding

if TYPE_CHECKING:
    from trainer.generator import Generator

# Then the process ends, and its memory and its share of a GPU go back to training.
IDLE_SECONDS = 600


class ReportWriter:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._process: SideProcess | None = None
        self._idle: threading.Timer | None = None

    def write(self, model: Model, views: Sequence[Path]) -> GeneratedReport:
        folders = self._home.dataset(model.dataset_id), self._home.model(model.key)
        with self._lock:
            if self._process is None or not self._process.alive:
                self._process = SideProcess(self._home.log("generate"))
            try:
                report = self._process.call(partial(_write, *folders, model.decoding, views))
            finally:
                self._close_when_idle()
        notes = [NOT_FOR_DIAGNOSIS, *caveats(model)]
        return GeneratedReport(report=report, model=model.key, notes=notes)

    def close(self) -> None:
        with self._lock:
            if self._process:
                self._process.close()
            self._process = None

    def _close_when_idle(self) -> None:
        if self._idle:
            self._idle.cancel()
        self._idle = threading.Timer(IDLE_SECONDS, self.close)
        self._idle.daemon = True
        self._idle.start()


def _write(dataset: Path, model: Path, decoding: Decoding, views: Sequence[Path]) -> str:
    return _generator(dataset, model, decoding).write(*views)


@lru_cache(maxsize=2)
def _generator(dataset: Path, model: Path, decoding: Decoding) -> "Generator":
    from trainer.generator import Generator

    return Generator.of(dataset, model, decoding)
