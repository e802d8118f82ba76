"""Timing the usual code and ours in turns, on the same work."""

import ctypes
import time
from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from benchmarks.table_text import Row

Side = Callable[[Tensor], object]
"""Does one round's task."""
Contest = tuple[Callable[[], Tensor], dict[str, Side]]
"""What draws a task, and the sides. The usual one comes first."""
Race = dict[str, float]
"""A figure for each side."""
Results = dict[str, dict[str, Race]]

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def run(contests: Mapping[str, Callable[[], Contest]], rounds: int, threads: int = 1) -> Results:
    torch.set_num_threads(threads)
    keep_freed_memory()
    return {name: race(build(), rounds) for name, build in contests.items()}


def race(contest: Contest, rounds: int) -> dict[str, Race]:
    """Medians over the rounds, after one that warms up."""
    draw, sides = contest
    tasks = [draw() for _ in range(rounds + 1)]
    times = np.array([[seconds(side, task) for side in sides.values()] for task in tasks])[1:]
    speedups = np.median(times[:, :1] / times[:, 1:], axis=0).round(2)
    return {
        "seconds": dict(zip(sides, np.median(times, axis=0).round(4).tolist(), strict=True)),
        "speedup": dict(zip(list(sides)[1:], speedups.tolist(), strict=True)),
    }


def seconds(side: Side, task: Tensor) -> float:
    began = time.perf_counter()
    side(task)
    if task.is_cuda:
        torch.cuda.synchronize()
    return time.perf_counter() - began


def keep_freed_memory() -> None:
    """As the service's workers do. Page faults would slow the usual side by a third."""
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, -1)


def rows(results: Results) -> list[Row]:
    def cells(seconds: Race, speedup: Race) -> Row:
        ours = {side: f"{seconds[side]:.3g} s, {ratio:.1f}x" for side, ratio in speedup.items()}
        return {"Usual": f"{seconds['usual']:.3g} s"} | ours

    return [{"": name} | cells(**result) for name, result in results.items()]
