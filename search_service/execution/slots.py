"""How a cluster's CPUs and GPUs divide among trials."""

from dataclasses import dataclass
from typing import Self

from search_service.settings import Settings


@dataclass(frozen=True)
class Slots:
    count: int
    cpus_each: int
    gpus_each: float

    @classmethod
    def divide(cls, cpus: float, gpus: float, settings: Settings) -> Self:
        cpus_each = min(settings.cpus_per_trial, int(cpus))
        count = int(cpus // cpus_each)
        if not gpus or not settings.gpus_per_trial:
            return cls(count, cpus_each, 0)
        # A trial's share cannot span two GPUs.
        on_gpus = int(gpus) * int(1 / settings.gpus_per_trial)
        return cls(min(count, on_gpus), cpus_each, settings.gpus_per_trial)
