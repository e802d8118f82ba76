"""How a cluster's CPUs and GPUs divide among trials."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from rewardtune.search_service.settings import Settings


def allowed_cpus() -> int:
    """Those that this process may run on. Slurm and `taskset` allow fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Machine(NamedTuple):
    cpus: int
    gpus: int


@dataclass(frozen=True)
class Slots:
    count: int
    cpus_each: int
    gpus_each: float

    @classmethod
    def divide(cls, machines: Sequence[Machine], settings: "Settings", uses_gpu: bool) -> Self:
        """A trial's share spans neither two machines nor two GPUs."""
        with_gpus = [machine for machine in machines if machine.gpus and machine.cpus]
        gpus_each = settings.gpus_per_trial if uses_gpu and with_gpus else 0
        usable = with_gpus if gpus_each else machines
        cpus_each = min(settings.cpus_per_trial, max([1, *(machine.cpus for machine in usable)]))

        def trials_on(machine: Machine) -> int:
            by_cpus = machine.cpus // cpus_each
            return min(by_cpus, machine.gpus * int(1 / gpus_each)) if gpus_each else by_cpus

        return cls(sum(map(trials_on, usable)), cpus_each, gpus_each)
