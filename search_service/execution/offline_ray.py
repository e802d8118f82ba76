"""The only way into Ray. Left to itself, Ray asks a public DNS server and cloud metadata hosts.

Import `ray` and `tune` from here: the settings below count only if they precede Ray's import.
"""

import logging
import os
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

__all__ = ["connect", "ray", "start_local", "tune"]

LOOPBACK = "127.0.0.1"
OBJECT_STORE_BYTES = 100 * 2**20  # Only scores pass through it.
IDLE_WORKER_MILLISECONDS = 120_000


def start_local(cpus: int | None, folder: Path) -> str:
    """Start a cluster that lives as long as the calling thread, and return its address."""
    # Ray starts its dashboard process even when told not to, and that probes cloud metadata.
    with mock.patch("ray._private.node.Node.start_api_server"):
        context = ray.init(
            address="local",
            num_cpus=cpus,
            resources={"TPU": 0},  # Counting TPUs asks a metadata host too.
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
            logging_level=logging.WARNING,
            log_to_driver=False,
            _node_ip_address=LOOPBACK,
            _temp_dir=str(folder),
            # By default a worker idle for 1 s is ended, and the next would import torch anew.
            _system_config={"idle_worker_killing_time_threshold_ms": IDLE_WORKER_MILLISECONDS},
        )
    return str(context["gcs_address"])


def connect(address: str) -> None:
    ray.init(address=address, logging_level=logging.WARNING, _node_ip_address=LOOPBACK)
