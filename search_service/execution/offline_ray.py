"""The only way into Ray. Left to itself, Ray asks a public DNS server and cloud metadata hosts.

Import `ray` and `tune` from here: the settings below count only if they precede Ray's import.
"""

import logging
import os
from contextlib import AbstractContextManager
from pathlib import Path
from unittest import mock

os.environ.update(
    RAY_USAGE_STATS_ENABLED="0",
    # With 1, Ray replaces 127.0.0.1 by the address that faces the internet.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    # With 1, `uv run` ships the working folder to the workers.
    RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
    # The store is the only state, so Tune's own records would only cost time.
    TUNE_DISABLE_AUTO_CALLBACK_LOGGERS="1",
    TUNE_GLOBAL_CHECKPOINT_S="1000000000",
    # A driver is stopped by its coordinator, never asked to wind down.
    TUNE_DISABLE_SIGINT_HANDLER="1",
)

import ray
from ray import tune
from ray.tune.utils.object_cache import _ObjectCache

__all__ = ["connect", "keeping_idle_actors", "ray", "start_local", "tune"]

LOOPBACK = "127.0.0.1"
OBJECT_STORE_BYTES = 100 * 2**20  # Only scores pass through it.
IDLE_WORKER_MILLISECONDS = 120_000


def start_local(cpus: int | None, folder: Path) -> str:
    """Start a cluster that lives as long as the calling thread, and return its address."""
    # Ray starts its dashboard process even when told not to, and that probes cloud metadata.
    with mock.patch("ray._private.node.Node.start_api_server"):
        ray.init(
            address="local",
            num_cpus=cpus,
            resources={"TPU": 0},  # Counting TPUs asks a metadata host too.
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
            logging_level=logging.WARNING,
            log_to_driver=False,
            _node_ip_address=LOOPBACK,
            _temp_dir=str(folder),
            _system_config={
                # By default a worker idle for 1 s is ended, and the next would import torch anew.
                "idle_worker_killing_time_threshold_ms": IDLE_WORKER_MILLISECONDS,
                # At Ray's default of 15, trials starve beside any other work on the machine.
                "worker_niceness": 0,
            },
        )
    return str(ray.get_runtime_context().gcs_address)


def connect(address: str) -> None:
    ray.init(address=address, logging_level=logging.WARNING, _node_ip_address=LOOPBACK)


class _UnboundedCache(_ObjectCache):
    def cache_object(self, key: object, obj: object) -> bool:
        self.increase_max(key)
        return bool(super().cache_object(key, obj))


def keeping_idle_actors() -> AbstractContextManager[object]:
    """Tune would end all idle actors but one after each round, and a new one takes 2 s to start."""
    return mock.patch("ray.tune.execution.tune_controller._ObjectCache", _UnboundedCache)
