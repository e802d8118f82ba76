"""Synthetic inputs of any size: studies, tables of scores, and stored trials."""

import csv
import itertools
import json
import random
from pathlib import Path

from sqlalchemy import insert

from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.table import RecordedTable, TableRunner
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.schemas.searches import Cost, Result, Trial
from rewardtune.search_service.store import history, searches, tables
from rewardtune.search_service.store.database import Database
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.results import Evaluation

TRIALS_PER_SMALL_SEARCH = 50
# By scale, the values of each weight and the number of weights: 7,776 and 78,125 combinations.
GRIDS = {1: (6, 5), 10: (5, 7)}


def reports(count: int, words: int, vocabulary: int) -> list[str]:
    """Each is unique. Words follow Zipf's law, and every eighth is a full stop."""
    draw, ranks = random.Random(0), range(1, vocabulary + 1)
    odds = list(itertools.accumulate(1 / rank for rank in ranks))

    def report() -> str:
        drawn = draw.choices(ranks, cum_weights=odds, k=draw.randint(words // 2, 3 * words // 2))
        return " ".join(f"word{rank}" if at % 8 else "." for at, rank in enumerate(drawn, start=1))

    return [report() for _ in range(count)]


def write_manifest(phantoms: Path, texts: list[str], file: Path) -> Path:
    """The studies share the phantoms' images."""
    annotation = json.loads((phantoms / "annotation.json").read_text())
    entries = itertools.cycle([*annotation["train"], *annotation["val"], *annotation["test"]])
    with file.open("w", newline="") as stream:
        rows = csv.writer(stream)
        rows.writerow(["id", "frontal", "lateral", "report"])
        for number, (entry, text) in enumerate(zip(entries, texts, strict=False)):
            rows.writerow([number, *(phantoms / "images" / p for p in entry["image_path"]), text])
    return file


def score_table(values: int, weights: int) -> list[dict[str, float]]:
    draw = random.Random(0)
    return [
        {**dict(zip(METRICS, point, strict=False)), "score": round(draw.gauss(2, 0.05), 4)}
        for point in itertools.product(range(1, values + 1), repeat=weights)
    ]


def _trial(number: int, key: str, draw: random.Random) -> Trial:
    metrics = {name: draw.uniform(0.1, 0.5) for name in METRICS}
    score = sum(metrics.values())
    counts = {"distinct_reports": 100, "distinct_references": 250, "bad_endings": 0}
    return Trial(
        number=number,
        key=key,
        stage="search",
        weights={name: draw.randint(1, 5) for name in METRICS},
        seed=0,
        status="finished",
        source="trained",
        score=score,
        validation=Evaluation(**metrics, **counts, score=score, image_gain=0.2),
        seconds=10,
        seconds_paid=10,
    )


def store_trials(home: Home, database: Database, trials: int) -> tuple[str, Result, list[Trial]]:
    """Many small searches and, last, one with half of all the trials. Return that one."""
    draw, runner = random.Random(0), TableRunner(home, "synthetic")
    space = {name: [1, 2, 3, 4, 5] for name in METRICS}
    plan = Plan(strategy="grid", space=space, subject=RecordedTable(id="t"))
    small = [TRIALS_PER_SMALL_SEARCH] * (trials // 2 // TRIALS_PER_SMALL_SEARCH)
    for index, size in enumerate([*small, trials // 2]):
        result = Result(cost=Cost(trained=size, grid_size=5**7), fewest_trials=1, most_trials=size)
        tasks = [runner.task(((f"search {index}", at),), 0) for at in range(1, size + 1)]
        made = [_trial(at, task.key, draw) for at, task in enumerate(tasks, start=1)]
        with database.write() as db:
            search_id = searches.create(db, None, plan, result, [])
            history.save_trials(db, search_id, made, searches.save_result(db, search_id, result))
            stored = {"runner": runner.id, "finished": True, "attempt": 1, "seconds": 10}
            db.execute(insert(tables.trials), [vars(task) | stored for task in tasks])
            searches.halt(db, search_id, "finished")
    return search_id, result, made
