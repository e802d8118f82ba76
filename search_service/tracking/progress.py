"""Progress passes from the process at work to the server through one small file each."""

import time
from pathlib import Path

from pydantic import ValidationError

from rewardtune.search_service.document import Document
from rewardtune.trainer.results import Progress
from rewardtune.trainer.storage.files import write_json

SECONDS_BETWEEN_WRITES = 0.5


class Activity(Document):
    """How far a running piece of work has come within its present stage."""

    stage: str
    step: int
    total: int
    reward: float | None = None
    loss: float | None = None
    seconds_left: float | None = None


class ProgressWriter:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._first_of_stage: Progress | None = None
        self._stage_began = self._written = 0.0

    def __call__(self, progress: Progress) -> None:
        now = time.monotonic()
        if self._first_of_stage is None or self._first_of_stage.stage != progress.stage:
            self._first_of_stage, self._stage_began = progress, now
        elif now - self._written < SECONDS_BETWEEN_WRITES:
            return
        self._written = now
        steps = progress.step - self._first_of_stage.step
        left = (
            (now - self._stage_began) / steps * (progress.total - progress.step) if steps else None
        )
        activity = Activity(**vars(progress), seconds_left=left)
        write_json(self._path, activity.model_dump(mode="json"), durable=False)


def read_progress(path: Path) -> Activity | None:
    try:
        return Activity.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
