"""The only way into Ray. Left to itself, Ray asks a public DNS server and cloud metadata hosts.

Import `ray` from here, and `ray.tune` only after that: the settings below must precede both.
"""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast
from unittest import mock

from rewardtune.search_service.cluster.slots import Machine, allowed_cpus
from rewardtune.search_service.cluster.templates import INHERITED, Pool, dispatching, importing

os.environ.update(
    RAY_USAGE_STATS_ENABLED="0",
    # With 1, Ray looks for the address that faces the internet. Every node is told its address.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    # With 1, `uv run` ships the working folder to the workers.
    RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
    # The store is the only state, so Tune's own records would only cost time.
    TUNE_DISABLE_AUTO_CALLBACK_LOGGERS="1",
    TUNE_GLOBAL_CHECKPOINT_S="1000000000",
    # A driver is stopped by its coordinator, never asked to wind down.
    TUNE_DISABLE_SIGINT_HANDLER="1",
    # Tune is held between two steps for as long as there is no trial to run, which is no fault.
    TUNE_WARN_THRESHOLD_S="inf",
    # The searcher limits the trials at work, to the slots that the cluster has at the moment.
    TUNE_MAX_PENDING_TRIALS_PG="1000000",
)

import ray
from ray import _raylet
from ray._private import services
from ray._private.log_monitor import LogMonitor, is_proc_alive
from ray._private.node import Node
from ray._private.parameter import RayParams
from ray._private.utils import get_num_cpus, set_kill_on_parent_death_linux

__all__ = ["Node", "connect", "lean_tune", "machines", "ray", "running_node"]

OBJECT_STORE_BYTES = 100 * 2**20  # Only scores pass through it.
_CLUSTER_CONFIG: dict[str, Any] = {
    # By default a worker idle for 1 s is ended, and the next would import torch anew.
    "idle_worker_killing_time_threshold_ms": 120_000,
    # At Ray's default of 15, trials starve beside any other work on the machine.
    "worker_niceness": 0,
    # Ray would start a worker for each core. They lack our jobs' variables, and never get work.
    "prestart_worker_first_driver": False,
    "enable_worker_prestart": False,
}
# A fork is cheap, and a pool need not wait while another's template imports.
_FORKING_CONFIG = {"worker_maximum_startup_concurrency": 1024}
_SECONDS_OF_LOOKING_OFTEN = 3
_NATIVE: Any = _raylet
_WORKER_START = str(Path(__file__).with_name("worker_start.py"))
_SLEEP = ["bash", "-c", "exec tail --pid=$PPID -f /dev/null"]  # For as long as its parent lives.
_FOR_ACTORS = importing(["rewardtune.search_service.cluster.trainable"])


@contextmanager
def running_node(
    folder: Path,
    ip: str,
    cpus: int | None,
    head: str | None = None,
    port: int = 0,
    expected: Pool | None = None,
) -> Iterator[Node]:
    """A node that joins `head`, or else is a head on `port`. It dies with the calling thread."""
    parameters = RayParams(
        node_ip_address=ip,
        gcs_address=head,
        gcs_server_port=port,
        # Ray heeds a container's quota, but not the cores that the process is bound to.
        num_cpus=max(1, min(int(get_num_cpus()), allowed_cpus())) if cpus is None else cpus,
        num_gpus=0 if cpus == 0 else None,
        resources={"TPU": 0},  # Counting TPUs asks a metadata host.
        object_store_memory=OBJECT_STORE_BYTES,
        include_dashboard=False,
        no_monitor=True,
        temp_dir=str(folder),
        _system_config={} if head else dict(_CLUSTER_CONFIG),
    )
    parameters.update(include_log_monitor=False)  # A thread does that, without importing Ray again.
    with ExitStack() as running:
        if private := not (head or port):
            address = folder / "templates"
            running.enter_context(dispatching(address, _become_a_helper, expected))
            variables = {"REWARDTUNE_TEMPLATES": str(address)}
            parameters.update(setup_worker_path=_WORKER_START, env_vars=variables)
            parameters.update(_system_config=_CLUSTER_CONFIG | _FORKING_CONFIG)
        kind = _PrivateNode if private else _OfflineNode
        node: Node = kind(parameters, head=head is None, shutdown_at_exit=False)
        running.callback(node.kill_all_processes, check_alive=False, allow_graceful=True)
        logging.getLogger(LogMonitor.__module__).setLevel(logging.WARNING)
        logs = LogMonitor(ip, node.get_logs_dir_path(), node.get_gcs_client(), is_proc_alive)
        threading.Thread(target=logs.run, daemon=True).start()
        yield node


class _OfflineNode(Node):
    def start_api_server(self, **_: Any) -> None:
        """Ray starts its dashboard even when told not to, and that probes cloud metadata."""


class _PrivateNode(_OfflineNode):
    def start_raylet(self, *arguments: Any, **options: Any) -> None:
        """It needs a living dashboard agent, and word of its ports. Ours has none, and sleeps."""
        for port in ("METRICS_AGENT", "METRICS_EXPORT", "DASHBOARD_AGENT_LISTEN"):
            name = getattr(_NATIVE, f"{port}_PORT_NAME")
            _NATIVE.persist_port(self._session_dir, self._node_id, name, -1)
        python = services._build_python_executable_command_memory_profileable

        def program_for(agent: str, session: str) -> list[str]:
            return _SLEEP if agent == "dashboard_agent" else python(agent, session)

        with mock.patch.object(services, python.__name__, program_for):
            super().start_raylet(*arguments, **options)
        # Ray waits for it too, and judges a failure, but looks only once a second.
        deadline = time.monotonic() + _SECONDS_OF_LOOKING_OFTEN
        while not machines(self) and time.monotonic() < deadline:
            time.sleep(0.02)


def _become_a_helper() -> None:
    set_kill_on_parent_death_linux()
    _NATIVE.setproctitle("ray::Template")


def machines(node: Node) -> list[Machine]:
    """Those of the cluster that `node` is in."""
    return [
        Machine(int(each.resources_total.get("CPU", 0)), int(each.resources_total.get("GPU", 0)))
        for each in node.get_gcs_client().get_all_node_info().values()
        if each.state == each.ALIVE
    ]


def connect(address: str, folder: Path) -> Node:
    """Become a driver, through the node that has `folder`."""
    ray.init(
        address=address,
        logging_level=logging.WARNING,
        runtime_env={"env_vars": INHERITED | _FOR_ACTORS},
        _temp_dir=str(folder),
    )
    # Tune's first actor takes over this task's worker, which has imported Tune by then.
    ray.remote(num_cpus=0)(lambda: None).remote()
    return cast(Node, ray._private.worker._global_node)


@contextmanager
def lean_tune() -> Iterator[None]:
    """Tune would end idle actors and those still starting, only to start new ones."""
    from ray.tune.execution.tune_controller import TuneController
    from ray.tune.utils.object_cache import _ObjectCache

    class UnboundedCache(_ObjectCache):
        def cache_object(self, key: object, obj: object) -> bool:
            self.increase_max(key)
            return bool(super().cache_object(key, obj))

    reuse = TuneController._maybe_reuse_cached_actor

    def reuse_unless_it_has_one(controller: TuneController, trial: Any) -> bool:
        """Else short trials end each new actor before it has started, and run one at a time."""
        return trial not in controller._trial_to_actor and reuse(controller, trial)

    with (
        mock.patch("ray.tune.execution.tune_controller._ObjectCache", UnboundedCache),
        mock.patch.object(TuneController, "_maybe_reuse_cached_actor", reuse_unless_it_has_one),
        # To count their users, it would import MLflow and W&B wherever they are installed.
        mock.patch("ray.air._internal.usage.tag_callbacks"),
    ):
        yield
