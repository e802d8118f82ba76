"""One attempt at running something on a warm Ray worker. Tune's actors import little else."""

import logging
import os
import pickle
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from rewardtune.search_service.cluster import gpu
from rewardtune.search_service.cluster.offline_ray import ray
from rewardtune.search_service.cluster.slots import Slots
from rewardtune.search_service.cluster.templates import worker_pool
from rewardtune.search_service.errors import (
    EXPLAINED,
    WorkerLostError,
    WorkFailedError,
    describe_failure,
)
from rewardtune.search_service.processes.environment import without_native_jit

# isort: split
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

LOOKS_BEFORE_A_HANG = 10
# What the work returned, pickled, or why it did not. Raised, a cause would not get through Tune.
Reply = bytes | WorkFailedError


@dataclass(frozen=True)
class Attempt:
    work: bytes
    """Pickled, as the result is, so that whoever passes them on need not import their modules."""
    heartbeat: Path
    """The work changes this file when it starts, and whenever it gets on."""
    hang_seconds: float
    slots: Slots
    imports: Sequence[str] = ()
    """Slow modules that the work will import, and that a worker may as well start with."""

    def make(self) -> Reply:
        """Task workers stay warm, and hold a CPU or GPU only while at work."""
        environment = worker_pool(self.slots.cpus_each, self.imports, bool(self.slots.gpus_each))
        function: Any = _with_a_gpu if self.slots.gpus_each else _on_the_worker
        task = function.options(
            num_cpus=self.slots.cpus_each,
            num_gpus=self.slots.gpus_each,
            # Not in the placement group of the Tune trial that asks, which holds nothing.
            scheduling_strategy="DEFAULT",
            # Ray pools workers by their environment, so Tune's actors never take a warm one.
            runtime_env={"env_vars": environment},
        )
        before = self._last_beat()
        try:
            return self._await(task.remote(self.work), before)
        except ray.exceptions.RayError as error:
            return _loss(error)

    def _await(self, pending: Any, before: int | None) -> Reply:
        """By this machine's clock alone. Waiting for a free worker is not hanging."""
        last, since = before, time.monotonic()
        while not ray.wait([pending], timeout=self.hang_seconds / LOOKS_BEFORE_A_HANG)[0]:
            beat = self._last_beat()
            if beat != last or beat in (None, before):
                last, since = beat, time.monotonic()
            elif time.monotonic() - since >= self.hang_seconds:
                ray.cancel(pending, force=True)
                return WorkerLostError(
                    f"It made no progress for {self.hang_seconds:g} s (REWARDTUNE_HANG_SECONDS)."
                )
        reply: Reply = ray.get(pending)
        return reply

    def _last_beat(self) -> int | None:
        try:
            return self.heartbeat.stat().st_mtime_ns
        except FileNotFoundError:
            return None


class _Spoilt(NamedTuple):
    """From a worker whose every later use of the GPU would fail too."""

    pid: int
    cause: str


def _loss(error: Exception) -> WorkerLostError:
    if isinstance(error, ray.exceptions.OutOfMemoryError):
        return WorkerLostError("The worker's machine ran out of memory.")
    return WorkerLostError(f"The worker died ({type(error).__name__}).")


# max_calls=0: Ray would otherwise end a GPU's worker after every task.
@ray.remote(max_calls=0, max_retries=0)
def _with_a_gpu(work: bytes) -> Reply:
    """Holds the trial's cores and GPU, while a worker that sees only this GPU does the work.

    CUDA keeps the GPU that a process first saw, but Ray gives a warm worker any. With the GPU in
    their environment, workers form a pool for each, and stay both warm and in their place.
    """
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    visible = ",".join(map(str, ray.get_gpu_ids()))
    task: Any = _on_the_worker.options(
        num_cpus=0,
        scheduling_strategy=here,
        runtime_env={"env_vars": {"CUDA_VISIBLE_DEVICES": visible}},
    )
    try:
        # Not `ray.get`, which would give up the cores while it waits.
        reply: Reply | _Spoilt = task.remote(work).future().result()
    except ray.exceptions.RayError as error:
        return _loss(error)
    if isinstance(reply, _Spoilt):
        (worker := psutil.Process(reply.pid)).kill()
        worker.wait()
        return WorkerLostError(reply.cause)
    return reply


@ray.remote(max_retries=0)
def _on_the_worker(work: bytes) -> Reply | _Spoilt:
    os.environ.update(without_native_jit())  # A cluster of others' making lacks our defaults.
    try:
        return pickle.dumps(pickle.loads(work)())
    except Exception as error:
        logging.getLogger(__name__).exception("The work failed.")
        cause = describe_failure(error)
        if gpu.is_assigned() and "CUDA error" in cause and not isinstance(error, EXPLAINED):
            return _Spoilt(os.getpid(), cause)
        kind = WorkerLostError if isinstance(error, WorkerLostError) else WorkFailedError
        return kind(cause)
    finally:
        gpu.release_memory()
