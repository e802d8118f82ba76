"""Runs each piece of work in a child process, and records how it ended if the child could not."""

import threading
from contextlib import suppress

from search_service.errors import WorkFailedError
from search_service.execution.child import Child
from search_service.execution.cluster import LocalCluster
from search_service.execution.messages import ClusterGrant, NeedCluster
from search_service.execution.slots import Slots
from search_service.execution.work import Work, set_status
from search_service.home import Home
from search_service.schemas.searches import Status
from search_service.settings import Settings
from search_service.store.database import Database
from trainer.files import fingerprint


class Supervisor:
    def __init__(self, home: Home, database: Database, settings: Settings) -> None:
        self._home, self._database, self._settings = home, database, settings
        self.cluster = LocalCluster(settings.cpus, home.log("ray"))
        self.lock = threading.RLock()
        """Held while work changes state, so that the store and the processes agree."""
        self._queue: list[Work] = []
        self._running: dict[Work, Child] = {}

    def submit(self, work: Work) -> None:
        with self.lock:
            self._queue.append(work)
            self._start_queued()

    def stop(self, work: Work, status: Status) -> None:
        """End the work's process, if it has one, and give it `status` unless it has ended."""
        with self.lock:
            with suppress(ValueError):
                self._queue.remove(work)
            if child := self._running.pop(work, None):
                # Safe at any moment: it writes only whole transactions and whole files.
                child.kill()
                child.wait()
            self._set_status(work, status)
            self._start_queued()

    def close(self, status: Status) -> None:
        with self.lock:
            waiting, self._queue = self._queue, []
            for work in [*waiting, *self._running]:
                self.stop(work, status)
        self.cluster.close()

    def _set_status(self, work: Work, status: Status, error: str | None = None) -> None:
        with self._database.write() as db:
            set_status(db, work, status, error)

    def _start_queued(self) -> None:
        for work in list(self._queue):
            running_searches = sum(other.kind == "search" for other in self._running)
            if work.kind != "search" or running_searches < self._settings.max_running_searches:
                self._queue.remove(work)
                self._start(work)

    def _start(self, work: Work) -> None:
        if lingering := self._running.pop(work, None):
            # It has stored its end, and the work was resumed before the process could exit.
            lingering.kill()
        self._set_status(work, "running")
        try:
            self._running[work] = child = self._spawn(work)
        except OSError as error:
            self._set_status(work, "failed", f"Its process could not start: {error}")
        else:
            threading.Thread(target=self._attend, args=(work, child), daemon=True).start()

    def _spawn(self, work: Work) -> Child:
        root, env = str(self._home.root), dict(self.cluster.credentials)
        if work.kind == "search":
            log = self._home.log(f"search-{work.name}")
            return Child("search_service.execution.driver", root, work.name, log=log, env=env)
        log = self._home.log(f"{work.kind}-{fingerprint(work.name)}")
        if self._settings.cpus:
            env["OMP_NUM_THREADS"] = str(self._settings.cpus)
        module = "search_service.execution.preparation"
        return Child(module, root, work.kind, work.name, log=log, env=env)

    def _attend(self, work: Work, child: Child) -> None:
        cause = None
        try:
            need: NeedCluster = child.link.recv()
            info = self.cluster.ensure_started()
            slots = Slots.divide(info.cpus, info.gpus * need.uses_gpu, self._settings)
            child.link.send(ClusterGrant(info.address, info.folder, slots))
        except (EOFError, OSError):
            pass  # It ended without needing Ray.
        except WorkFailedError as error:
            cause = str(error)
            child.kill()
        code = child.wait()
        child.link.close()
        with self.lock:
            if self._running.get(work) is child:
                del self._running[work]
                if work not in self._queue:
                    died = f"Its process ended with code {code}. See {child.log}."
                    self._set_status(work, "failed", cause or died)
                self._start_queued()
