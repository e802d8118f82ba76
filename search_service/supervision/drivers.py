"""The coordinator's driver processes: each at work on a search, and one kept warm for the next."""

import threading
from contextlib import suppress
from pathlib import Path

from rewardtune.search_service.cluster.membership import Cluster, NodeSpec
from rewardtune.search_service.errors import WorkFailedError
from rewardtune.search_service.home import Home
from rewardtune.search_service.processes.child import Child
from rewardtune.search_service.search.messages import Assignment, Crashed, Done, NeedCluster
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.tracking.events import log_event

# Then a new driver replaces the spare one, whose workers end and give back their memory.
SPARE_SECONDS = 120


class Drivers:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._home, self._settings = home, settings.model_copy(update={"token": None})
        head = settings.ray_address
        spec = NodeSpec(cpus=0, head=head) if head else NodeSpec(settings.cpus)
        self.cluster = Cluster(spec, home.log("ray"), self._end_connected)
        self._lock = threading.Lock()
        self._connected: set[Child] = set()
        self._spare: Child | None = None
        self._expiry: threading.Timer | None = None
        self._closed = False

    def prepare_spare(self) -> None:
        """A new driver holds no worker, so it can wait for ever, and a search starts at once."""
        with self._lock, suppress(OSError):
            if self._spare is None and not self._closed:
                self._spare = self._new_driver()

    def assign(self, search_id: str, log: Path) -> Child:
        driver = self._swap_spare(None)
        if driver is None or not driver.alive:
            driver = self._new_driver()
        with suppress(OSError):  # If it has just died, `follow` will tell.
            driver.link.send(Assignment(search_id, self._settings, log))
        return driver

    def follow(self, driver: Child) -> Done | Crashed | None:
        """Serve a driver until it has no more to say of its search. None if it just ended."""
        try:
            while isinstance(message := driver.link.recv(), NeedCluster):
                cluster = self.cluster.ensure_started(message.expected)
                with self._lock:
                    self._connected = {driver, *(each for each in self._connected if each.alive)}
                driver.link.send(cluster)
        except (EOFError, OSError):
            return None
        except WorkFailedError as error:
            return Crashed(str(error))
        assert isinstance(message, Done | Crashed)
        return message

    def keep_spare(self, driver: Child | None) -> None:
        """In place of the present one, which ends."""
        if replaced := self._swap_spare(driver):
            replaced.kill()
            replaced.wait()

    def close(self) -> None:
        self._closed = True
        self.keep_spare(None)
        self.cluster.close()

    def _new_driver(self) -> Child:
        module, root = "rewardtune.search_service.search.driver", str(self._home.root)
        return Child(module, root, log=self._home.log("driver"), env=self.cluster.credentials)

    def _renew_spare(self) -> None:
        self.keep_spare(None)
        self.prepare_spare()

    def _swap_spare(self, driver: Child | None) -> Child | None:
        with self._lock:
            if self._expiry:
                self._expiry.cancel()
            if driver:
                self._expiry = threading.Timer(SPARE_SECONDS, self._renew_spare)
                self._expiry.daemon = True
                self._expiry.start()
            spare, self._spare = self._spare, driver
        return spare

    def _end_connected(self) -> None:
        """Without their Ray they would wait for a minute. The supervisor starts new ones."""
        log_event("cluster lost", cause=f"Ray died. See {self._home.log('ray')}.")
        with self._lock:
            for driver in self._connected:
                driver.kill()
