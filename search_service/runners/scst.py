"""Real training: SCST from a base."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import BaseModel

from search_service.progress import ProgressWriter
from search_service.runners.base import Outcome, Runner, Task
from search_service.runners.evaluator import Evaluator
from trainer.files import write_json
from trainer.results import Progress, TrainingSummary
from trainer.settings import TRAINING_VERSION, Recipe


class TrainingRecord(BaseModel):
    """Written after the model, so that its presence says the training is whole."""

    seconds: float
    summary: TrainingSummary

    @staticmethod
    def path(model: Path) -> Path:
        return model / "training.json"


@dataclass(frozen=True)
class ScstRunner(Runner):
    evaluator: Evaluator
    base_id: str
    recipe: Recipe

    @property
    def identity(self) -> Mapping[str, object]:
        return {"base": self.base_id, "recipe": asdict(self.recipe), "version": TRAINING_VERSION}

    @property
    def method(self) -> str:
        return self.evaluator.method

    def run(self, tasks: Sequence[Task]) -> list[Outcome]:
        return [self._run(task) for task in tasks]

    def _run(self, task: Task) -> Outcome:
        progress_file = self.evaluator.home.progress(task.key)
        on_progress = ProgressWriter(progress_file)
        record_file = TrainingRecord.path(self.evaluator.home.model(task.key))
        try:
            on_progress(Progress("loading", 0, 1))
            if not record_file.exists():
                write_json(record_file, self._train(task, on_progress).model_dump(mode="json"))
            record = TrainingRecord.model_validate_json(record_file.read_bytes())
            on_progress(Progress("validating", 0, 1))
            return Outcome(record.seconds, self.evaluator.measure(task.key, "val"), record.summary)
        finally:
            progress_file.unlink(missing_ok=True)

    def _train(self, task: Task, on_progress: ProgressWriter) -> TrainingRecord:
        from trainer.scst import train_trial

        home = self.evaluator.home
        began = time.perf_counter()
        summary = train_trial(
            self.evaluator.dataset,
            home.model(self.base_id),
            self.recipe,
            task.weights,
            task.seed,
            home.model(task.key),
            on_progress,
        )
        return TrainingRecord(seconds=time.perf_counter() - began, summary=summary)
