"""A user's own trainer: a callable from (weights, seed) to metrics, named in the settings.

Its code runs only in side processes, a fresh one for each trial. So the server never imports it,
a trial inherits no state from another, and edited code never runs under its old version.
"""

import math
import os
import pkgutil
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, StrictBool, ValidationError

from search_service.errors import NotFoundError, WorkFailedError, describe_invalid
from search_service.home import Home
from search_service.progress import ProgressWriter
from search_service.runners.base import Measurement, Outcome, Runner, Task
from search_service.schemas.models import RegisteredRunner
from search_service.schemas.requests import MAX_REWARDS, Metric
from search_service.schemas.searches import OwnTrainer
from search_service.side_process import call_apart
from trainer.errors import InputError, TrainingError
from trainer.files import write_json
from trainer.metrics.names import METRICS
from trainer.results import Progress

FOLDER_VARIABLE = "REWARDTUNE_TRIAL_FOLDER"
# For the trainer's exit handlers, such as an experiment tracker's last upload.
_SECONDS_TO_EXIT = 60
_STDOUT = 1


class _Attributes(BaseModel):
    """What the callable says of itself."""

    version: str | int
    rewards: Annotated[list[Metric], Field(min_length=1, max_length=MAX_REWARDS)] = list(METRICS)
    scale_free: StrictBool = False


class _Record(BaseModel):
    seconds: float
    reported: dict[str, float]


def describe_trainer(home: Home, registered: Mapping[str, str], name: str) -> OwnTrainer:
    """Imports it anew each time, so that a raised version counts at once."""
    if name not in registered:
        known = ", ".join(map(repr, registered)) or "none"
        raise NotFoundError(
            f"There is no runner named {name!r} (known: {known}). "
            "The server's setting REWARDTUNE_RUNNERS registers them."
        )
    try:
        return call_apart(partial(_describe, name, registered[name]), home.log("runners"))
    except (InputError, WorkFailedError) as error:
        raise InputError(f"runner: cannot load {registered[name]}. {error}") from None


def list_trainers(home: Home, registered: Mapping[str, str]) -> list[RegisteredRunner]:
    def listed(name: str) -> RegisteredRunner:
        try:
            trainer = describe_trainer(home, registered, name)
        except InputError as error:
            return RegisteredRunner(name=name, error=str(error))
        return RegisteredRunner(name=name, version=trainer.version, rewards=trainer.rewards)

    return list(map(listed, registered))


@dataclass(frozen=True)
class OwnRunner(Runner):
    home: Home
    trainer: OwnTrainer

    @property
    def identity(self) -> Mapping[str, object]:
        return {"callable": self.trainer.target, "version": self.trainer.version}

    @property
    def method(self) -> str:
        return "reported"

    def run(self, tasks: Sequence[Task]) -> list[Outcome]:
        return [self._run(task) for task in tasks]

    def _run(self, task: Task) -> Outcome:
        folder, progress_file = self.home.model(task.key), self.home.progress(task.key)
        record_file = folder / "rewardtune-result.json"
        train = partial(_train, self.trainer, task, record_file, progress_file)
        with self.home.sole_use(folder):
            if not record_file.exists():
                folder.mkdir(parents=True, exist_ok=True)
                log = self.home.log(f"trial-{task.key}")
                call_apart(train, log, _SECONDS_TO_EXIT, **{FOLDER_VARIABLE: str(folder)})
        record = _Record.model_validate_json(record_file.read_bytes())
        return Outcome(
            record.seconds, Measurement(record.reported["score"], None, 0, record.reported)
        )


def _load(target: str) -> Any:
    try:
        return pkgutil.resolve_name(target)
    except ModuleNotFoundError as error:
        raise InputError(
            f"{error}. Install it, or put its folder's absolute path in PYTHONPATH."
        ) from None


def _describe(name: str, target: str) -> OwnTrainer:
    if not callable(function := _load(target)):
        raise InputError("It is not callable. Name it as module:attribute.")
    given = {
        key: getattr(function, key) for key in _Attributes.model_fields if hasattr(function, key)
    }
    try:
        attributes = _Attributes(**given)
    except ValidationError as error:
        raise InputError(f"Its attribute {describe_invalid(error.errors(), most=1)}.") from None
    return OwnTrainer(
        name=name,
        target=target,
        version=str(attributes.version),
        rewards=list(dict.fromkeys(attributes.rewards)),
        scale_free=attributes.scale_free,
    )


def _train(trainer: OwnTrainer, task: Task, record_file: Path, progress_file: Path) -> None:
    began = time.perf_counter()
    threading.Thread(target=_show_signs_of_life, args=(progress_file,), daemon=True).start()
    if (version := _describe(trainer.name, trainer.target).version) != trainer.version:
        raise TrainingError(
            f"The runner is now at version {version}, but this search began with "
            f"{trainer.version}. Launch a new search."
        )
    weights = dict.fromkeys(trainer.rewards, 0) | task.weights
    reported = as_metrics(_load(trainer.target)(weights, task.seed))
    record = _Record(seconds=time.perf_counter() - began, reported=reported)
    write_json(record_file, record.model_dump())


def _show_signs_of_life(progress_file: Path) -> None:
    """A trainer reports no steps, so it counts as hung only if it neither prints nor computes."""
    on_progress, before = ProgressWriter(progress_file), None
    while True:
        if (now := (os.fstat(_STDOUT).st_size, int(time.process_time()))) != before:
            on_progress(Progress("training", 0, 1))
        before = now
        time.sleep(1)


def as_metrics(returned: object) -> dict[str, float]:
    """Finite numbers by name, among them `score`: by default the sum of the seven metrics."""
    if not isinstance(returned, Mapping):
        raise TrainingError(f"The runner must return metrics by name, not {returned!r:.80}.")
    metrics = {}
    for name, value in returned.items():
        try:
            metrics[str(name)] = float(value)
        except (TypeError, ValueError, RuntimeError):
            raise TrainingError(f"The runner's {name} is no number, but {value!r:.80}.") from None
        if not math.isfinite(metrics[str(name)]):
            raise TrainingError(f"The runner's {name} is {metrics[str(name)]}.")
    if "score" not in metrics:
        if missing := [name for name in METRICS if name not in metrics]:
            raise TrainingError(
                "The runner must return `score`, or else all seven metrics. "
                f"It lacks {', '.join(missing)}."
            )
        metrics["score"] = math.fsum(metrics[name] for name in METRICS)
    return metrics
