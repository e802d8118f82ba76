"""What a driver and its coordinator say to each other."""

from dataclasses import dataclass
from pathlib import Path

from rewardtune.search_service.cluster.templates import Pool
from rewardtune.search_service.settings import Settings


@dataclass(frozen=True)
class Assignment:
    search_id: str
    settings: Settings
    log: Path


@dataclass(frozen=True)
class NeedCluster:
    """Answered with a `ClusterInfo`."""

    expected: Pool


@dataclass(frozen=True)
class Done:
    """The search has finished, and the driver can take another."""


@dataclass(frozen=True)
class Crashed:
    """The driver is ending, for a reason that a new one may not meet."""

    cause: str
