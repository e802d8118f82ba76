"""What the preview and its searches are worth on real IU X-Ray, through the product's own routes.

    python -m benchmarks.evidence IU_XRAY [--only gain limit ...] [--seeds 3]

It works in the usual home folder, makes the datasets and bases that it lacks, and rewrites its
tables in docs/results.md. Run it again to go on after an interruption: the memo holds every trial.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter, itemgetter
from pathlib import Path
from statistics import fmean, median

import numpy as np

from benchmarks.iu_home import BASES, IuHome, Setup
from benchmarks.objectives import PUBLISHED_METRICS, PUBLISHED_WEIGHTS
from benchmarks.table_text import HEADINGS, Row, rewrite_table
from rewardtune.api.connection import connect
from rewardtune.search_service.schemas.previews import PointsRequest
from rewardtune.search_service.schemas.searches import Search
from rewardtune.search_service.strategies.values import Range, Weights
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.metrics.ragged import Floats

TAUGHT, UNTAUGHT, R2GEN = BASES
EQUAL = dict.fromkeys(METRICS, 1)
COMBINATIONS = 24
RETRAININGS, MOST_CONFIRMATIONS = 3, 8
PAPERS_TABLES = {"III": slice(0, 8), "V": slice(8, None)}
LIMIT = "findings_f1>=0.22"


def random_weights() -> list[Weights]:
    span = Range(0.01, 1, log=True)
    positions = np.random.default_rng(0).random((COMBINATIONS, len(METRICS))).tolist()
    return [dict(zip(METRICS, map(span.at, row), strict=True)) for row in positions]


def against_training(home: IuHome, setup: Setup) -> Row:
    weights = random_weights()
    trained = [
        [attrgetter(*METRICS)(home.train(setup, each, seed).validation) for each in weights]
        for seed in home.seeds
    ]
    request = PointsRequest(points=weights, raw=True, taught=setup.is_taught)
    points = home.client.preview_at(setup.dataset, request).points
    predicted = [itemgetter(*METRICS)(point.metrics) for point in points]
    return correlation_row(setup.title, correlations(np.array(predicted), np.mean(trained, axis=0)))


def against_the_paper(home: IuHome) -> Iterator[Row]:
    weights = [dict(zip(METRICS, row, strict=True)) for row in PUBLISHED_WEIGHTS.tolist()]
    request = PointsRequest(points=weights, raw=True, taught=False)
    points = home.client.preview_at(home.dataset(TAUGHT), request).points
    predicted = np.array([itemgetter(*METRICS)(point.metrics) for point in points])
    for name, rows in PAPERS_TABLES.items():
        found = correlations(predicted[rows], PUBLISHED_METRICS[rows])
        yield correlation_row(f"The paper's Table {name}", found)


def correlations(predicted: Floats, real: Floats) -> list[float]:
    """Pearson's, for each of the seven metrics, which begin each row, and then for their sum."""
    ours, theirs = (rows[:, : len(METRICS)] for rows in (predicted, real))
    columns = zip([*ours.T, ours.sum(axis=1)], [*theirs.T, theirs.sum(axis=1)], strict=True)
    return [float(np.corrcoef(pair)[0, 1]) for pair in columns]


def correlation_row(name: str, found: list[float]) -> Row:
    *of_metrics, of_score = found
    headings = *HEADINGS.values(), "Median", "Score"
    values = *of_metrics, median(of_metrics), of_score
    return {"": name} | {head: f"{each:.2f}" for head, each in zip(headings, values, strict=True)}


def previewed(home: IuHome) -> list[Search]:
    return home.searches(TAUGHT, "preview", preview=True, cold=True, confirm=MOST_CONFIRMATIONS)


def against_greedy(home: IuHome) -> Iterator[Row]:
    found = {
        "`greedy`": home.searches(TAUGHT, "greedy", confirm=RETRAININGS),
        "`--preview`": previewed(home),
    }
    fresh: dict[tuple[float, ...], dict[int, float]] = defaultdict(dict)
    for search in chain(*found.values()):
        for trial in home.confirmations(search):
            fresh[tuple(trial.weights.values())][trial.seed] = trial.score

    def retrained(weights: Weights) -> float:
        scores = fresh[tuple(weights.values())]
        return fmean(scores[seed] for seed in sorted(scores)[:RETRAININGS])

    for name, searches in found.items():
        costs = home.client.compare([search.id for search in searches]).searches
        yield {
            "": name,
            "Trainings": _each(cost.trainings_alone for cost in costs),
            "Validation": _each(search.best.score for search in searches),
            "Test": _each(search.best.test.score for search in searches),
            "Retrained, validation": _each(retrained(search.best.weights) for search in searches),
        }
    yield {"": "Equal weights", "Retrained, validation": _each([retrained(EQUAL)])}


def against_equal(home: IuHome) -> Iterator[Row]:
    for search in previewed(home):
        best, verdict, seed = search.best, search.verdict, search.plan.seed
        interval = " ({:+.3f} to {:+.3f})".format(*verdict.interval) if verdict.interval else ""
        yield {
            "": f"Seed {seed}",
            "Winner": ":".join(map(str, best.weights.values())),
            "Verdict": verdict.outcome,
            "Fresh seeds": str(verdict.seeds),
            "Gain, validation": f"{verdict.gain or 0:+.3f}{interval}",
            "Gain, test": f"{best.test.score - home.train(TAUGHT, EQUAL, seed).test.score:+.3f}",
        }


def within_a_limit(home: IuHome) -> Iterator[Row]:
    space = {"metrics": list(METRICS), "weight": {"clinical_f1": "0..20"}, "require": [LIMIT]}
    for search in home.searches(R2GEN, LIMIT, preview=True, cold=True, **space):
        trials = list(home.client.trials(search.id))
        first = next((t.number for t in trials if t.status == "finished" and not t.unmet), None)
        row = {"": f"Seed {search.plan.seed}", "First met at training": str(first or "none")}
        # Without a winner there is the closest trial, which is never scored on test.
        for split in ("validation", "test"):
            if scores := getattr(search.best or search.closest, split, None):
                row[f"Findings F1, {split}"] = f"{scores.findings_f1:.3f}"
                row[f"Score, {split}"] = f"{scores.score:.3f}"
        yield row


def _each(values: Iterable[float]) -> str:
    return " / ".join(str(v) if isinstance(v, int) else f"{v:.3f}" for v in values)


TABLES = {
    "limit": within_a_limit,
    "gain": against_equal,
    "greedy": against_greedy,
    "correlation": lambda home: [
        *(against_training(home, setup) for setup in (TAUGHT, UNTAUGHT)),
        *against_the_paper(home),
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path, help="the folder of both splits' annotation files")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--into", type=Path, default=Path(__file__).parents[1] / "docs/results.md")
    options = parser.parse_args()
    with connect() as client:
        home = IuHome(client, options.source, range(options.seeds))
        for name in options.only:
            rewrite_table(options.into, f"evidence-{name}", list(TABLES[name](home)))


if __name__ == "__main__":
    main()
