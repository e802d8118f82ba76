"""What the service adds to a trial, and how busy it keeps two cores.

python -m benchmarks.overhead [--max-weight 3]

After one search that warms the workers, a grid search trains on synthetic X-rays, with the `demo`
preset's short trials. Both figures are taken from the first trial's start until the last one's,
while there are always two trials to run.
"""

import argparse
import json
import os
import tempfile
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil

from benchmarks.phantom_server import phantom_server
from tests.support.processes import descendants, in_role, lives
from tests.support.server import Server, until

CORES = 2
GRID = {"base": "phantoms", "metrics": ["bleu4", "cider", "meteor"], "strategy": "grid"}
SECONDS_BETWEEN_POLLS = 1  # as a dashboard's


def cpu_seconds(processes: list[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def busy_workers(server: Server) -> list[psutil.Process]:
    return until(lambda: len(found := in_role(server.process, "worker")) == CORES and found)


def cancel_seconds(server: Server) -> float:
    search = server.post("/searches", **GRID, recipe={"steps": 10**6}, max_trials=CORES)
    workers = busy_workers(server)
    began = time.monotonic()
    server.post(f"/searches/{search['id']}/cancel")
    until(lambda: not any(map(lives, workers)))
    return time.monotonic() - began


def measure(server: Server, max_weight: int) -> dict[str, Any]:
    server.search(**GRID, max_trials=2 * CORES, seed=1)
    search = server.post("/searches", **GRID, max_weight=max_weight)
    route = f"/searches/{search['id']}"
    workers = busy_workers(server)
    everything = [psutil.Process(server.process.pid), *descendants(server.process)]
    samples = []
    while server.get(route)["cost"]["trained"] < search["most_trials"] - CORES:
        samples.append((time.monotonic(), cpu_seconds(workers), cpu_seconds(everything)))
        time.sleep(SECONDS_BETWEEN_POLLS)
    wall, in_workers, in_all = (b - a for a, b in zip(samples[0], samples[-1], strict=True))
    assert server.wait(search["id"])["status"] == "finished"

    def times(event: str) -> list[float]:
        events = server.events(search=search["id"], event=event)
        return [datetime.fromisoformat(each["time"]).timestamp() for each in events]

    # A slot is taken from the first start until it has no further trial.
    first_start, ends = times("trial started")[0], times("trial finished")
    slot_seconds = sum(end - first_start for end in ends[-CORES:])
    runner_seconds = server.get(route)["cost"]["seconds"]
    return {
        "trials": len(ends),
        "runner_seconds_per_trial": round(runner_seconds / len(ends), 3),
        "overhead_seconds_per_trial": round((slot_seconds - runner_seconds) / len(ends), 3),
        "cores_busy_in_workers": round(in_workers / wall / CORES, 3),
        "cores_busy_in_all": round(in_all / wall / CORES, 3),
        "warm_seconds_to_first_trial": round(first_start - times("search running")[0], 2),
        "seconds_until_a_cancel_frees_workers": round(cancel_seconds(server), 1),
        "load_average": round(os.getloadavg()[0], 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-weight", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, phantom_server(Path(folder)) as server:
        print(json.dumps(measure(server, options.max_weight), indent=2))


if __name__ == "__main__":
    main()
