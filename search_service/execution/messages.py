"""What a driver and its coordinator say to each other."""

from dataclasses import dataclass
from pathlib import Path

from search_service.execution.slots import Slots


@dataclass(frozen=True)
class NeedCluster:
    uses_gpu: bool


@dataclass(frozen=True)
class ClusterGrant:
    address: str
    folder: Path
    slots: Slots
