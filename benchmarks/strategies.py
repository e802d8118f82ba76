"""Greedy, guided and blended search on a real base: what each costs alone, and what it finds.

python -m benchmarks.strategies BASE [--seeds 3] [--confirm 5]

It works in the usual home folder, through its server if one runs. Run it again to go on after an
interruption: the memo holds every finished trial.
"""

import argparse
import sys
from dataclasses import dataclass
from statistics import fmean

from scipy import stats

from api.client import Client
from api.connection import connect
from search_service.schemas.requests import SearchRequest
from search_service.schemas.searches import Search, Trial

METHODS = {
    "greedy": {"strategy": "greedy"},
    "guided": {"strategy": "guided", "cold": True},
    "guided --blend": {"strategy": "guided", "blend": True},
}
LONGER = 10


@dataclass(frozen=True)
class Run:
    search: Search
    trials: list[Trial]

    @property
    def searching(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.stage != "confirmation"]

    def retrained(self, weights: dict[str, float]) -> list[float]:
        """Validation Scores at the fresh seeds, in their order."""
        fresh = [t for t in self.trials if t.stage == "confirmation" and t.weights == weights]
        return [trial.score for trial in sorted(fresh, key=lambda trial: trial.seed)]


def run(client: Client, **request: object) -> Run:
    search = client.wait(client.launch(SearchRequest(**request)))
    if search.status != "finished" or search.cost.failed:
        sys.exit(f"Search {search.id} is {search.status}: {search.error or search.notes}")
    print(search.name, search.best.weights, *search.notes, file=sys.stderr, flush=True)
    return Run(search, list(client.trials(search.id)))


def gain(first: list[float], second: list[float]) -> str:
    low, high = stats.ttest_rel(first, second).confidence_interval()
    return f"{fmean(first) - fmean(second):+.3f} ({low:+.3f} to {high:+.3f})"


def each(values: list[float], digits: int) -> str:
    return " / ".join(f"{value:.{digits}f}" for value in values)


def report(runs: dict[str, list[Run]]) -> None:
    every = [run for method in runs.values() for run in method]
    ones = dict.fromkeys(every[0].search.plan.space, 1)
    all_ones = next(filter(None, (run.retrained(ones) for run in every)))
    fresh = {
        name: [run.retrained(run.search.best.weights) or all_ones for run in method]
        for name, method in runs.items()
    }
    print("| Strategy | Trainings | Runner time, s | Validation | Test | Retrained, validation |")
    print("|---|---|---|---|---|---|")
    for name, method in runs.items():
        cells = [
            each([sum(t.stage != "blends" for t in run.searching) for run in method], 0),
            each([sum(t.seconds for t in run.searching) for run in method], 0),
            each([run.search.best.validation.score for run in method], 3),
            each([run.search.best.test.score for run in method], 3),
            each([fmean(scores) for scores in fresh[name]], 3),
        ]
        print(f"| `{name}` | {' | '.join(cells)} |")
    print(f"\nAll-ones retrained: {fmean(all_ones):.3f} (SD {stats.tstd(all_ones):.3f})")
    # Averaged over the searches first: the fresh seeds, not the searches, are independent.
    by_seed = {name: list(map(fmean, zip(*scores, strict=True))) for name, scores in fresh.items()}
    for name, scores in by_seed.items():
        versus_greedy = (
            "" if name == "greedy" else f", over greedy {gain(scores, by_seed['greedy'])}"
        )
        print(f"{name}: gain over all-ones {gain(scores, all_ones)}{versus_greedy}")


def check_transfer(client: Client, base: str, short: Search) -> None:
    steps = LONGER * short.plan.training.recipe.steps
    for weights in (short.best.weights, dict.fromkeys(short.best.weights, 1)):
        longer = run(
            client, name="Longer recipe", base=base, fixed=weights, recipe={"steps": steps}
        )
        best = longer.search.best
        print(
            f"{steps} steps at {':'.join(map(str, weights.values()))}: validation "
            f"{best.validation.score:.3f}, test {best.test.score:.3f}, "
            f"{best.validation.distinct_reports} distinct, collapsed: {best.collapsed}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--confirm", type=int, default=5)
    options = parser.parse_args()
    runs: dict[str, list[Run]] = {name: [] for name in METHODS}
    with connect() as client:
        for seed in range(options.seeds):
            for name, method in METHODS.items():
                shared = {"base": options.base, "seed": seed, "confirm": options.confirm}
                runs[name].append(run(client, name=f"{name}, seed {seed}", **shared, **method))
        report(runs)
        check_transfer(client, options.base, runs["greedy"][0].search)


if __name__ == "__main__":
    main()
