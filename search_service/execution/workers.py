"""Calling a function on a warm Ray worker."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from search_service.errors import WorkFailedError, describe_failure
from search_service.execution.offline_ray import ray
from search_service.execution.slots import Slots

T = TypeVar("T")
RETRIES_AFTER_A_CRASH = 2


# max_calls=0: Ray would otherwise end a GPU's worker after every task.
@ray.remote(max_calls=0, max_retries=RETRIES_AFTER_A_CRASH)
def _call(work: Callable[[], T]) -> T:
    return work()


@dataclass(frozen=True)
class Workers:
    """Ray's task workers. They stay warm, and hold a CPU or GPU only while at work."""

    slots: Slots

    def call(self, work: Callable[[], T]) -> T:
        task: Any = _call.options(
            num_cpus=self.slots.cpus_each,
            num_gpus=self.slots.gpus_each,
            # Not in the placement group of the Tune trial that asks, which holds nothing.
            scheduling_strategy="DEFAULT",
            # Ray pools workers by their environment, so Tune's actors never take a warm one.
            runtime_env={"env_vars": self._environment},
        )
        try:
            result: T = ray.get(task.remote(work))
        except ray.exceptions.OutOfMemoryError:
            raise WorkFailedError("The worker ran out of memory.") from None
        except ray.exceptions.WorkerCrashedError:
            tries = RETRIES_AFTER_A_CRASH + 1
            raise WorkFailedError(f"The worker process died {tries} times.") from None
        except ray.exceptions.RayTaskError as error:
            print(error)  # with its traceback, for the log
            raise WorkFailedError(describe_failure(error.cause)) from None
        return result

    @property
    def _environment(self) -> dict[str, str]:
        return {
            "OMP_NUM_THREADS": str(self.slots.cpus_each),
            **({} if self.slots.gpus_each else {"CUDA_VISIBLE_DEVICES": ""}),
        }
