"""The local Ray cluster, which a process of its own holds so that the server never imports Ray."""

import os
import secrets
import signal
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from search_service.errors import WorkFailedError
from search_service.execution.child import Child, link_to_parent, wait_for_parent_to_end


@dataclass(frozen=True)
class ClusterInfo:
    address: str
    folder: Path
    cpus: float
    gpus: float


class LocalCluster:
    """Starts when first asked for, and again if it has died."""

    def __init__(self, cpus: int | None, log: Path) -> None:
        self.credentials = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        self.info: ClusterInfo | None = None
        self._cpus, self._log = cpus, log
        self._holder: Child | None = None
        self._lock = threading.Lock()
        self._closed = False

    def ensure_started(self) -> ClusterInfo:
        with self._lock:
            if self._closed:
                raise WorkFailedError("The coordinator is shutting down.")
            if self.info is None or self._holder is None or not self._holder.alive:
                self._stop()
                cpus = str(self._cpus or "")
                self._holder = Child(__name__, cpus, log=self._log, env=self.credentials)
                try:
                    self.info = ClusterInfo(**self._holder.link.recv())
                except EOFError:
                    raise WorkFailedError(f"Ray did not start. See {self._log}.") from None
            return self.info

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    def _stop(self) -> None:
        if self._holder:
            self._holder.dismiss()
            self._holder.wait()
        self._holder = self.info = None


def _hold_cluster(cpus: int | None) -> None:
    from search_service.execution.offline_ray import ray, start_local

    # Not in the home folder: the paths of Ray's sockets may have only about 100 characters.
    with link_to_parent() as parent, tempfile.TemporaryDirectory(prefix="rt", dir="/tmp") as name:
        try:
            address = start_local(cpus, Path(name))
            total = ray.cluster_resources()
            parent.send(vars(ClusterInfo(address, Path(name), total["CPU"], total.get("GPU", 0))))
            wait_for_parent_to_end()
        finally:
            ray.shutdown()
    # Some of Ray's agents would linger for a minute. They are in this process's own group.
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    _hold_cluster(int(sys.argv[1]) if sys.argv[1] else None)
