"""Follows the store, so that every kind of trial is sent, and no tracker holds a search back."""

import re
import threading
from functools import partial
from importlib.util import find_spec

from rewardtune.search_service.errors import WorkFailedError
from rewardtune.search_service.home import Home
from rewardtune.search_service.processes.warm_process import WarmProcess
from rewardtune.search_service.schemas.searches import Trial
from rewardtune.search_service.search.ledger import metrics_of_trial
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.store.ended_trials import ended_after
from rewardtune.search_service.store.searches import latest_revision
from rewardtune.search_service.trackers.sending import Run, send
from rewardtune.search_service.tracking.events import log_event
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.files import atomic_path, fingerprint

SECONDS_BETWEEN_LOOKS = 2
SECONDS_AFTER_A_FAULT = 60
SECONDS_FOR_THE_LAST_TRIALS = 60
_LIBRARIES = {"tensorboard": "tensorboardX", "mlflow": "mlflow", "wandb": "wandb"}


def destinations(settings: Settings) -> dict[str, str]:
    """By tracker. Empty by default."""
    folder = settings.tensorboard and settings.tensorboard.expanduser().absolute()
    named = {"tensorboard": folder, "mlflow": settings.mlflow, "wandb": settings.wandb}
    wanted = {tracker: str(place) for tracker, place in named.items() if place}
    for tracker in wanted:
        if not find_spec(_LIBRARIES[tracker]):
            raise InputError(
                f"REWARDTUNE_{tracker.upper()} needs {_LIBRARIES[tracker]}: run "
                f"`pip install '.[{tracker}]'` in rewardtune's source folder"
            )
    return wanted


class Follower:
    """Sends each trial that has ended since the home folder first had this destination, once."""

    def __init__(self, home: Home, database: Database, tracker: str, destination: str) -> None:
        self._database, self._send = database, partial(send, tracker, destination)
        self._tracker, self._process = tracker, WarmProcess(home.log(tracker))
        # The revision to start after, and then a line for each trial that was sent.
        self._record = home.root / "trackers" / f"{tracker}-{fingerprint(destination)}.txt"
        if not self._record.exists():
            with database.read() as db, atomic_path(self._record) as new:
                new.write_text(f"{latest_revision(db)}\n")
        first, *sent = self._record.read_text().splitlines()
        self._revision, self._sent = int(first), set(sent)
        self._closing, self._is_closed = threading.Event(), False
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """What is not sent in time goes when the home folder next has a coordinator."""
        self._closing.set()
        self._thread.join(SECONDS_FOR_THE_LAST_TRIALS)
        self._is_closed = True
        self._process.close()

    def _follow(self) -> None:
        while True:
            is_last = self._closing.is_set()
            is_through = self._catch_up()
            if is_last or self._is_closed:
                return
            self._closing.wait(SECONDS_BETWEEN_LOOKS if is_through else SECONDS_AFTER_A_FAULT)

    def _catch_up(self) -> bool:
        """Whether all was sent. A search that the tracker refuses keeps no other waiting."""
        with self._database.read() as db:
            revision, ended = latest_revision(db), ended_after(db, self._revision)
        refused: set[str] = set()
        for search_id, trial in ended:
            # A failed trial that a retry finishes is sent again.
            line = f"{search_id} {trial.number} {trial.score}"
            if line in self._sent or search_id in refused or self._is_closed:
                continue
            try:
                self._process.call(partial(self._send, self._run(search_id, trial)))
                self._sent.add(line)
                with self._record.open("a") as record:
                    print(line, file=record)
            except (InputError, WorkFailedError, OSError) as error:
                refused.add(search_id)
                cause = re.sub(r"(?<=://)[^/@\s]+@", "", str(error))  # A URI's password
                log_event("tracker failed", tracker=self._tracker, search=search_id, cause=cause)
        self._revision = self._revision if refused else revision
        return not refused

    def _run(self, search_id: str, trial: Trial) -> Run:
        settings = {"seed": trial.seed, "stage": trial.stage, "source": trial.source or "failed"}
        config = {f"weights.{name}": weight for name, weight in trial.weights.items()}
        # MLflow refuses other characters, and a user's trainer names its metrics as it likes.
        metrics = {
            re.sub(r"[^\w-]", "_", name)[:200] or "_": float(value)
            for name, value in metrics_of_trial(trial).items()
        }
        metrics["seconds"] = trial.seconds
        if trial.score is not None:
            metrics["objective"] = trial.score
        params = {f"params.{name}": value for name, value in trial.params.items()}
        folder, failed = str(self._record.parent), trial.status == "failed"
        return Run(
            search_id, trial.number, {**config, **params, **settings}, metrics, failed, folder
        )
