"""Runs each piece of work in a child process, and starts it again if that process dies."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from rewardtune.search_service.errors import ConflictError, DiskFullError, WorkFailedError
from rewardtune.search_service.home import Home
from rewardtune.search_service.processes.child import Child
from rewardtune.search_service.schemas.assets import Asset
from rewardtune.search_service.schemas.searches import ACTIVE, Search, Status
from rewardtune.search_service.search.messages import Done
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.supervision.drivers import Drivers
from rewardtune.search_service.supervision.unwanted_jobs import end_unwanted_jobs
from rewardtune.search_service.supervision.work import Work, look_up, set_status
from rewardtune.search_service.tracking.events import log_event

SECONDS_BETWEEN_TRIES_ON_A_FULL_DISK = 1


class Supervisor:
    def __init__(self, home: Home, database: Database, settings: Settings) -> None:
        self._home, self._database, self._settings = home, database, settings
        self._drivers = Drivers(home, settings)
        self.cluster = self._drivers.cluster
        self.lock = threading.RLock()
        """Held while work changes state, so that the store and the processes agree."""
        self._queue: list[Work] = []
        self._running: dict[Work, Child] = {}
        self._deaths: dict[Work, list[int]] = {}
        """For each death of the work's process, how many trials had been settled by then."""
        end_unwanted_jobs(home, database)

    def prepare_a_driver(self) -> None:
        self._drivers.prepare_spare()

    def warm_up(self) -> None:
        """Start a driver and Ray, and wait for neither."""

        def start_ray() -> None:
            # If it cannot start, the first search that needs it tries again and gives the cause.
            with suppress(WorkFailedError):
                self.cluster.ensure_started()

        self.prepare_a_driver()
        threading.Thread(target=start_ray, daemon=True).start()

    def refuse_a_full_queue(self) -> None:
        with self.lock:
            queued = sum(work.kind == "search" for work in self._queue)
        if queued >= self._settings.max_queued_searches:
            raise ConflictError(
                f"The queue is full, with {queued} searches (REWARDTUNE_MAX_QUEUED_SEARCHES). "
                "Wait for one to end, or cancel one."
            )

    def submit(self, work: Work) -> None:
        with self.lock:
            self._database.keep_reserve()
            self._deaths.pop(work, None)
            self._queue.append(work)
            self._start_queued()

    def stop(self, work: Work, status: Status) -> None:
        """End the work's process, if it has one, and give it `status` unless it has ended."""
        with self.lock:
            if child := self._running.get(work):
                # Safe at any moment: it writes only whole transactions and whole files.
                child.kill()
                child.wait()
            self._set_status(work, status)
            end_unwanted_jobs(self._home, self._database)
            self._running.pop(work, None)
            with suppress(ValueError):
                self._queue.remove(work)
            self._start_queued()

    def close(self, status: Status) -> None:
        with self.lock:
            waiting, self._queue = self._queue, []
            for work in [*waiting, *self._running]:
                with suppress(DiskFullError):  # The next coordinator finds it interrupted.
                    self.stop(work, status)
            self._running.clear()
        self._drivers.close()

    def _set_status(self, work: Work, status: Status, error: str | None = None) -> None:
        with self._database.write() as db:
            changed = set_status(db, work, status, error)
        if changed:
            _log_status(work, status, error)

    def _start_queued(self) -> None:
        for work in list(self._queue):
            running_searches = sum(other.kind == "search" for other in self._running)
            if work.kind != "search" or running_searches < self._settings.max_running_searches:
                self._start(work)

    def _start(self, work: Work) -> None:
        if lingering := self._running.pop(work, None):
            # It has stored its end, and the work was resumed before the process could say so.
            lingering.kill()
            lingering.wait()
        self._set_status(work, "running")
        self._queue.remove(work)
        try:
            self._running[work] = child = self._spawn(work)
        except OSError as error:
            self._set_status(work, "failed", f"Its process could not start: {error}")
        else:
            threading.Thread(target=self._attend, args=(work, child), daemon=True).start()

    def _spawn(self, work: Work) -> Child:
        if work.kind == "search":
            return self._drivers.assign(work.name, self._log(work))
        env = {"OMP_NUM_THREADS": str(self._settings.cpus)} if self._settings.cpus else {}
        module, root = "rewardtune.search_service.supervision.preparation", str(self._home.root)
        return Child(module, root, work.kind, work.name, log=self._log(work), env=env)

    def _log(self, work: Work) -> Path:
        return self._home.log_of(work.kind, work.name)

    def _attend(self, work: Work, child: Child) -> None:
        last_word = self._drivers.follow(child) if work.kind == "search" else None
        cause = None
        if not isinstance(last_word, Done):
            if last_word:
                child.kill()
            code = child.wait()
            child.link.close()
            ended = last_word.cause if last_word else f"Its process ended with code {code}."
            cause = f"{ended} See {self._log(work)}."
        while True:
            with suppress(DiskFullError), self.lock:
                if self._running.get(work) is child:
                    self._after_its_process(work, child, cause)
                self._start_queued()
                return
            time.sleep(SECONDS_BETWEEN_TRIES_ON_A_FULL_DISK)

    def _after_its_process(self, work: Work, child: Child, cause: str | None) -> None:
        """`cause` is None for a driver that lives on, ready for another search."""
        with self._database.read() as db:
            stored = look_up(db, work)
        if cause is None:
            self._drivers.keep_spare(child)
        if stored.status not in ACTIVE:
            _log_status(work, stored.status, stored.error)
        elif cause and work not in self._queue:
            self._try_again(work, _settled_trials(stored), cause)
        end_unwanted_jobs(self._home, self._database)
        del self._running[work]

    def _try_again(self, work: Work, settled: int, cause: str) -> None:
        deaths = [*self._deaths.get(work, []), settled]
        if (in_a_row := deaths.count(settled)) > self._settings.retries:
            self._set_status(work, "failed", f"{cause} It was started {in_a_row} times.")
            return
        log_event("process lost", **{work.kind: work.name}, cause=cause)
        self._set_status(work, "queued")
        self._deaths[work] = deaths
        self._queue.insert(0, work)


def _settled_trials(stored: Search | Asset) -> int:
    if isinstance(stored, Asset):
        return 0
    return stored.cost.trained + stored.cost.reused + stored.cost.blended + stored.cost.failed


def _log_status(work: Work, status: Status, cause: str | None) -> None:
    log_event(f"{work.kind} {status}", **{work.kind: work.name}, cause=cause)
