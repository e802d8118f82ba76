"""How quickly a server answers dashboards' polls when it holds many trials.

python -m benchmarks.polling [--trials 100000] [--clients 20] [--seconds 30]

The stored trials are synthetic. One search is changed five times a second throughout, so that the
polls have news to fetch.
"""

import argparse
import json
import random
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.made_up import store_trials
from rewardtune.search_service.home import Home
from rewardtune.search_service.store import history, searches
from rewardtune.search_service.store.database import Database
from tests.support.server import Server

SECONDS_BETWEEN_POLLS = 1.0
SECONDS_BETWEEN_CHANGES = 0.2


def poll(url: str, search_id: str, on_home: bool, until: float) -> list[tuple[str, float]]:
    timings = []
    with httpx.Client(
        base_url=f"{url}/api/v1", headers={"Authorization": "Bearer benchmark"}, trust_env=False
    ) as http:

        def get(name: str, route: str, **params: int) -> httpx.Response:
            began = time.perf_counter()
            response = http.get(route, params=params).raise_for_status()
            timings.append((name, time.perf_counter() - began))
            return response

        route = f"/searches/{search_id}"
        revision = http.get(route).json()["revision"]
        time.sleep(random.uniform(0, SECONDS_BETWEEN_POLLS))
        while time.monotonic() < until:
            if on_home:
                changed = get("changed searches", "/searches", changed_after=revision).json()
                revision = max([revision, *(search["revision"] for search in changed)])
                for name in ("resources", "datasets", "bases"):
                    get(name, f"/{name}")
            else:
                latest = get("one search", route).json()["revision"]
                get("changed trials", f"{route}/trials", changed_after=revision)
                revision = latest
            time.sleep(SECONDS_BETWEEN_POLLS)
    return timings


def milliseconds(seconds: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds, n=100)
    return {"count": len(seconds), "p50": round(1e3 * cuts[49], 1), "p95": round(1e3 * cuts[94], 1)}


def measure(folder: Path, trials: int, clients: int, seconds: float) -> dict[str, object]:
    home = Home.open(folder)
    database = Database(home.database)
    search_id, result, made = store_trials(home, database, trials)
    stop = threading.Event()

    def keep_changing() -> None:
        while not stop.wait(SECONDS_BETWEEN_CHANGES):
            with database.write() as db:
                revision = searches.save_result(db, search_id, result)
                history.save_trials(db, search_id, [random.choice(made)], revision)

    server = Server(folder, token="benchmark").start()
    try:
        time.sleep(10)  # for Ray to start
        threading.Thread(target=keep_changing).start()
        until = time.monotonic() + seconds
        with ThreadPoolExecutor(clients) as pool:
            polls = pool.map(lambda at: poll(server.url, search_id, at % 2, until), range(clients))
            timings = [timing for client in polls for timing in client]
    finally:
        stop.set()
        server.stop()
    by_route = defaultdict(list)
    for name, taken in timings:
        by_route[name].append(taken)
        by_route["all polls"].append(taken)
    return {name: milliseconds(taken) for name, taken in sorted(by_route.items())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(Path(folder, "home"), **vars(options)), indent=2))


if __name__ == "__main__":
    main()
