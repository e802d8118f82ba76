"""One attempt at running something on a warm Ray worker. Tune's actors import little else."""

import logging
import os
import pickle
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from search_service.errors import WorkerLostError, WorkFailedError, describe_failure
from search_service.execution.offline_ray import ray
from search_service.execution.slots import Slots

LOOKS_BEFORE_A_HANG = 10


@dataclass(frozen=True)
class Call:
    work: bytes
    """Pickled, as the result is, so that whoever passes them on need not import their modules."""
    heartbeat: Path
    """The work changes this file when it starts, and whenever it gets on."""
    hang_seconds: float
    slots: Slots

    def make(self) -> bytes:
        """Task workers stay warm, and hold a CPU or GPU only while at work."""
        environment = {"OMP_NUM_THREADS": str(self.slots.cpus_each)}
        if not self.slots.gpus_each:
            environment["CUDA_VISIBLE_DEVICES"] = ""
        task: Any = _on_the_worker.options(
            num_cpus=self.slots.cpus_each,
            num_gpus=self.slots.gpus_each,
            # Not in the placement group of the Tune trial that asks, which holds nothing.
            scheduling_strategy="DEFAULT",
            # Ray pools workers by their environment, so Tune's actors never take a warm one.
            runtime_env={"env_vars": environment},
        )
        before = self._last_beat()
        try:
            reply = self._await(task.remote(self.work), before)
        except ray.exceptions.OutOfMemoryError:
            raise WorkerLostError("The worker's machine ran out of memory.") from None
        except ray.exceptions.RayError as error:
            raise WorkerLostError(f"The worker died ({type(error).__name__}).") from None
        if isinstance(reply, WorkFailedError):
            raise reply
        return reply

    def _await(self, pending: Any, before: int | None) -> bytes | WorkFailedError:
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
        reply: bytes | WorkFailedError = ray.get(pending)
        return reply

    def _last_beat(self) -> int | None:
        try:
            return self.heartbeat.stat().st_mtime_ns
        except FileNotFoundError:
            return None


# max_calls=0: Ray would otherwise end a GPU's worker after every task.
@ray.remote(max_calls=0, max_retries=0)
def _on_the_worker(work: bytes) -> bytes | WorkFailedError:
    try:
        return pickle.dumps(pickle.loads(work)())
    except Exception as error:
        logging.getLogger(__name__).exception("The work failed.")
        if "CUDA error" in str(error):
            os._exit(1)  # Every later use of the GPU by this process would fail too.
        kind = WorkerLostError if isinstance(error, WorkerLostError) else WorkFailedError
        return kind(describe_failure(error))
    finally:
        # An idle worker leaves the GPU's memory to the workers of other searches.
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()
