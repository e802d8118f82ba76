"""Whether searches end as if undisturbed when their processes are killed at random moments.

python -m benchmarks.kills [--kills 50] [--seed 0]

Greedy searches, with real training on synthetic X-rays, run one after another until the kills are
spent. Each kill is a SIGKILL: most while a trial trains, some while the service is still
recovering from the last. A second server then runs the same searches in peace.
"""

import argparse
import json
import random
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.phantom_server import phantom_server
from tests.support.processes import descendants, in_role, lives
from tests.support.server import Server, until

VICTIMS = ("server", "driver", "worker", "actor", "gcs", "raylet", "holder")
SEARCH = {
    "base": "phantoms",
    "metrics": ["bleu4", "cider", "meteor"],
    "max_weight": 3,
    "recipe": {"steps": 10, "batch_size": 8},
}
FIRST_SEED = 1000  # of the searches, apart from any that the home folder already holds
SHARE_DURING_RECOVERY = 0.4
MOST_SECONDS_INTO_RECOVERY, MOST_SECONDS_INTO_TRAINING = 8, 1
MOST_TRIALS_BETWEEN_KILLS = 4
SECONDS_FOR_PROCESSES_TO_END = 30

Json = dict[str, Any]


class Kill(NamedTuple):
    victim: str
    after_trials: int | None
    """Trials to let finish, whatever the machine's speed. None does not wait for training."""
    delay: float


class Ordeal:
    """A server with a copy of `calm`'s home folder, and what was seen of it before each kill."""

    def __init__(self, calm: Server, folder: Path, request: Json, kills: int) -> None:
        # Kills come so fast that the default retries would rightly run out.
        self.server = Server.from_backup_of(
            calm, folder, cpus=2, retries=kills, checkpoint_seconds=0.1
        )
        self.trainings = 0
        self.searches: list[Json] = []
        self._calm, self._request = calm, request
        self._processes: set[psutil.Process] = set()
        self._events_at_kill = 0
        self._records: set[tuple[Path, int]] = set()

    def undergo(self, kills: Sequence[Kill]) -> list[str]:
        """Returns the faults found."""
        self.server.start()
        try:
            for victim, after_trials, delay in kills:
                if after_trials is not None:
                    self._await_training(after_trials)
                time.sleep(delay)
                until(lambda victim=victim: self._kill(victim))
            found = [_outcome(self.server, search["id"]) for search in self.searches]
            self._take_stock()
            finishes = Counter(event["key"] for event in self.server.events(event="trial finished"))
        finally:
            self.server.stop()
        self.trainings = sum(outcome["count of trainings"] for outcome in found)
        faults = [f"a process was left: {process}" for process in self._survivors()]
        trainings = Counter(path.parent.name for path, _ in self._records) | finishes
        faults += [f"trained twice: {key}" for key, count in trainings.items() if count > 1]
        for search, outcome in zip(self.searches, found, strict=True):
            calm = self._calm.post("/searches", **self._request, seed=search["plan"]["seed"])
            expected = _outcome(self._calm, calm["id"])
            faults += [
                f"search {search['id']}: its {part} is {outcome[part]}, not {expected[part]}"
                for part in expected
                if outcome[part] != expected[part]
            ]
        return faults

    def _search(self) -> Json:
        """The running search, which is a new one if the last has ended."""
        if self.searches:
            self.searches[-1] = self.server.get(f"/searches/{self.searches[-1]['id']}")
        if not self.searches or self.searches[-1]["status"] not in ("queued", "running"):
            seed = FIRST_SEED + len(self.searches)
            self.searches.append(self.server.post("/searches", **self._request, seed=seed))
        return self.searches[-1]

    def _await_training(self, after_trials: int) -> None:
        """Of a trial that was handed to a worker since the last kill."""

        def is_training() -> bool:
            search = self._search()
            events = self.server.events()[self._events_at_kill :]
            if sum(event["event"] == "trial finished" for event in events) < after_trials:
                return False
            handed_out = {(e.get("search"), e.get("trial")) for e in events if "score" not in e}
            return any(
                (search["id"], trial["number"]) in handed_out
                and (trial["activity"] or {}).get("reward")
                for trial in search["running"]
            )

        until(is_training)

    def _kill(self, victim: str) -> bool:
        """False if there is no such process at the moment."""
        self._search()
        self._take_stock()
        self._events_at_kill = len(self.server.events())
        if victim == "server":
            self.server.restart(signal.SIGKILL)
            return True
        for process in in_role(self.server.process, victim):
            with suppress(psutil.NoSuchProcess):
                process.kill()
                return True
        return False

    def _take_stock(self) -> None:
        self._processes.update(descendants(self.server.process))
        # A second training would write its record anew.
        records = self.server.home.glob("models/*/record.json")
        self._records.update((path, path.stat().st_mtime_ns) for path in records)

    def _survivors(self) -> list[psutil.Process]:
        deadline = time.monotonic() + SECONDS_FOR_PROCESSES_TO_END
        while (left := list(filter(lives, self._processes))) and time.monotonic() < deadline:
            time.sleep(0.1)
        return left


def _outcome(server: Server, search_id: str) -> Json:
    """All of an ended search that does not depend on time or place."""
    search = server.wait(search_id)
    trials = server.get(f"/searches/{search_id}/trials", limit=1000)
    return {
        "end": (search["status"], search["error"]),
        "answer": search["best"] and search["best"] | {"model": None},
        "count of trainings": search["cost"]["trained"],
        "list of trials": [(t["weights"], t["status"], t["validation"]) for t in trials],
        "list of training curves": [
            server.get(f"/searches/{search_id}/trials/{t['number']}")["training"] for t in trials
        ],
    }


def draw_kills(count: int, seed: int) -> list[Kill]:
    draw = random.Random(seed)
    victims = [VICTIMS[number % len(VICTIMS)] for number in range(count)]
    draw.shuffle(victims)
    return [
        Kill(victim, None, draw.uniform(0, MOST_SECONDS_INTO_RECOVERY))
        if draw.random() < SHARE_DURING_RECOVERY
        else Kill(
            victim,
            draw.randint(0, MOST_TRIALS_BETWEEN_KILLS),
            draw.uniform(0, MOST_SECONDS_INTO_TRAINING),
        )
        for victim in victims
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    kills, began = draw_kills(options.kills, options.seed), time.monotonic()
    with tempfile.TemporaryDirectory() as name, phantom_server(Path(name)) as calm:
        ordeal = Ordeal(calm, Path(name), SEARCH, len(kills))
        faults = ordeal.undergo(kills)
    report = {
        "kills": Counter(kill.victim for kill in kills),
        "searches": len(ordeal.searches),
        "trainings": ordeal.trainings,
        "minutes": round((time.monotonic() - began) / 60, 1),
        "faults": faults,
    }
    print(json.dumps(report, indent=2))
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
