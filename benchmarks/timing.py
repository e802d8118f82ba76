"""Wall time and peak memory of the real command."""

import json
import re
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from tests.support.server import COMMAND, environment


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str = ""

    @property
    def document(self) -> Any:
        return json.loads(self.output)

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.megabytes:,.0f} MB"


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{1000 * seconds:.0f} ms"
    if seconds >= 7200:
        return f"{seconds / 3600:,.0f} h"
    return f"{seconds:,.{(seconds < 100) + (seconds < 1)}f} s"


def peak_megabytes(pid: int) -> float:
    """0 for a process that has ended."""
    with suppress(OSError, IndexError):
        return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1e3
    return 0


def command(home: Path, *arguments: object) -> Timing:
    """Its memory is the peak of its largest process, which may be a worker."""
    peak, ended, began = 0.0, threading.Event(), time.perf_counter()

    def watch(process: psutil.Process) -> None:
        nonlocal peak
        # Ever more seldom, so that looking takes next to nothing from the cores.
        while not ended.wait(min(0.02 + (time.perf_counter() - began) / 20, 1)):
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, *(peak_megabytes(each.pid) for each in family))

    words, pipe = [COMMAND, *map(str, arguments)], subprocess.PIPE
    with subprocess.Popen(words, env=environment(home), stdout=pipe, stderr=pipe) as process:
        threading.Thread(target=watch, args=(psutil.Process(process.pid),), daemon=True).start()
        output, errors = process.communicate()
        ended.set()
    if process.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{errors.decode()}")
    return Timing(time.perf_counter() - began, peak, output.decode())


def median(timings: list[Timing]) -> Timing:
    return sorted(timings, key=lambda timing: timing.seconds)[len(timings) // 2]
