"""This machine's place in a Ray cluster: a private one on loopback, or one that others share."""

import os
import secrets
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rewardtune.search_service.cluster.slots import Machine
from rewardtune.search_service.cluster.templates import Pool
from rewardtune.search_service.errors import WorkFailedError
from rewardtune.search_service.processes.child import Child
from rewardtune.search_service.tracking.events import log_event

TOKEN_VARIABLE = "RAY_AUTH_TOKEN"


@dataclass(frozen=True)
class NodeSpec:
    """By default, the only node of a private cluster."""

    cpus: int | None
    """To train on. With 0, the node offers no GPU either."""
    head: str | None = None
    """The cluster to join. Without one, this node is the head, at `host` and `port`."""
    host: str = "127.0.0.1"
    port: int = 0
    expected: Pool | None = None
    """The workers that will probably be asked for first."""


@dataclass(frozen=True)
class ClusterInfo:
    address: str
    folder: Path
    """The node's own, within a temporary folder that holds nothing else."""
    machines: list[Machine]


class Cluster:
    """Its node starts when first asked for, and again if it has died."""

    def __init__(self, spec: NodeSpec, log: Path, on_loss: Callable[[], None]) -> None:
        private = not spec.head and not spec.port
        token = secrets.token_hex(32) if private else os.environ.get(TOKEN_VARIABLE)
        self.credentials = {"RAY_AUTH_MODE": "token", TOKEN_VARIABLE: token} if token else {}
        self.info: ClusterInfo | None = None
        """None while the node is not running."""
        self._spec, self._log, self._on_loss = spec, log, on_loss
        self._holder: Child | None = None
        self._watcher: threading.Thread | None = None
        self._lock = threading.Lock()
        self._closed = False

    def ensure_started(self, expected: Pool | None = None) -> ClusterInfo:
        with self._lock:
            if self._closed:
                raise WorkFailedError("The coordinator is shutting down.")
            return self.info or self._start(replace(self._spec, expected=expected))

    def close(self) -> None:
        self._closed = True
        # Before the lock too, which a start that waits for the head would hold for a minute.
        self._dismiss()
        with self._lock:
            self._dismiss()
            if self._watcher:
                self._watcher.join()

    def _start(self, spec: NodeSpec) -> ClusterInfo:
        module = "rewardtune.search_service.cluster.node"
        self._holder = holder = Child(module, log=self._log, env=self.credentials)
        try:
            holder.link.send(spec)
            reply = holder.link.recv()
        except (EOFError, OSError):
            reply = "Its process died."
        if not isinstance(reply, ClusterInfo):
            holder.wait()
            raise WorkFailedError(f"Ray did not start. {reply} See {self._log}.")
        self.info = reply
        self._watcher = threading.Thread(target=self._watch, args=(holder, reply), daemon=True)
        self._watcher.start()
        return reply

    def _watch(self, holder: Child, first: ClusterInfo) -> None:
        with holder.link, suppress(EOFError, OSError):
            while isinstance(reply := holder.link.recv(), ClusterInfo) and not self._closed:
                if sorted(reply.machines) != sorted((self.info or first).machines):
                    log_event("machines changed", machines=[m._asdict() for m in reply.machines])
                self.info = reply
        holder.wait()
        shutil.rmtree(first.folder.parent, ignore_errors=True)
        if not self._closed:
            self._on_loss()
        # Last, so that whoever is told of the next node outlives `on_loss`.
        self.info = None

    def _dismiss(self) -> None:
        if self._holder:
            self._holder.dismiss()
