"""The hardware and software of this process, to be stored with the work that it does."""

import os
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from rewardtune.trainer.results import Environment


@cache
def installed(*libraries: str) -> dict[str, str]:
    """The versions of Python, of rewardtune and of these, none of which is imported."""
    packages = {name: version(name) for name in ("rewardtune", *libraries)}
    return {"python": platform.python_version(), **packages}


def training_environment() -> Environment:
    named = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return Environment(
        processor=named[1] if named else platform.machine(),
        threads=int(os.environ.get("OMP_NUM_THREADS") or len(os.sched_getaffinity(0))),
        software=installed("torch", "numpy"),
    )
