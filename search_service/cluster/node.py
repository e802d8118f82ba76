"""The process that holds one Ray node, so that the server never imports Ray."""

import os
import shutil
import signal
import socket
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from rewardtune.search_service.cluster.membership import ClusterInfo, NodeSpec
from rewardtune.search_service.cluster.offline_ray import Node, machines, running_node
from rewardtune.search_service.errors import WorkFailedError, describe_failure
from rewardtune.search_service.processes.child import link_to_parent, when_parent_ends

SECONDS_BETWEEN_LOOKS = 0.2
SECONDS_BETWEEN_COUNTS = 1
SECONDS_TO_REACH_THE_HEAD = 60


def _hold(spec: NodeSpec, parent: Connection, dismissed: threading.Event) -> None:
    # Without it Ray starts, and then waits minutes for each worker.
    if not shutil.which("bash"):
        raise WorkFailedError("It starts its workers with bash, which is not on the PATH.")
    ip = _ip_towards(spec.head, dismissed) if spec.head else socket.gethostbyname(spec.host)
    # Not in the home folder: the paths of Ray's sockets may have only about 100 characters.
    # Ray opens its folder to all users, so that lies within a private one.
    with (
        tempfile.TemporaryDirectory(prefix="rt", dir="/tmp", ignore_cleanup_errors=True) as name,
        running_node(
            folder := Path(name, "ray"), ip, spec.cpus, spec.head, spec.port, spec.expected
        ) as node,
    ):
        threading.Thread(target=_report, args=(node, folder, parent), daemon=True).start()
        while not _a_child_has_ended() and not dismissed.wait(SECONDS_BETWEEN_LOOKS):
            pass


def _a_child_has_ended() -> bool:
    """The node needs every one of them."""
    return os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def _ip_towards(head: str, dismissed: threading.Event) -> str:
    """Waits for the head, which may be starting too."""
    host, _, port = head.rpartition(":")
    deadline = time.monotonic() + SECONDS_TO_REACH_THE_HEAD
    while True:
        try:
            with socket.create_connection((host, int(port)), timeout=2) as connection:
                return str(connection.getsockname()[0])
        except OSError as error:
            if time.monotonic() > deadline or dismissed.wait(SECONDS_BETWEEN_LOOKS):
                raise WorkFailedError(f"Cannot reach the head at {head}: {error}") from None


def _report(node: Node, folder: Path, parent: Connection) -> None:
    with suppress(OSError):
        while True:
            parent.send(ClusterInfo(node.gcs_address, folder, machines(node)))
            time.sleep(SECONDS_BETWEEN_COUNTS)


def main() -> None:
    parent, dismissed = link_to_parent(), threading.Event()
    when_parent_ends(dismissed.set)
    os.register_at_fork(after_in_child=parent.close)  # Else a worker would hide this one's death.
    try:
        _hold(parent.recv(), parent, dismissed)
    except Exception as error:
        parent.send(describe_failure(error))
        traceback.print_exc()
    finally:
        # Some of Ray's agents would linger for a minute. They are in this process's own group.
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
