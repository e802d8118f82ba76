"""Wall time from a pretrained base to recommended weights, measured and projected."""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.race import Race
from benchmarks.step import VALIDATION_STUDIES
from benchmarks.table_text import Row
from benchmarks.timing import Timing, command, duration
from rewardtune.search_service.cluster.slots import allowed_cpus
from rewardtune.search_service.home import Home
from rewardtune.search_service.store import history
from rewardtune.search_service.store.database import Database
from rewardtune.trainer.presets import PRESETS

BEST, GREEDY = "--preview", "--strategy greedy"
WORKERS = allowed_cpus()


@dataclass(frozen=True)
class Run:
    timing: Timing
    turns: int
    """How many trainings a worker does in a row, since each round waits for all."""

    @property
    def search(self) -> Any:
        return self.timing.document


class EndToEnd:
    def __init__(self, source: Path, work: Path) -> None:
        home = work / "pretrained"
        self._imported = command(home, "data", "add", "iu", source, "--json")
        self._pretrained = command(home, "pretrain", "iu", "--name", "iu", "--json")
        self.dataset = Home(home).dataset(self._imported.document["content_id"])
        self.base = Home(home).model(self._pretrained.document["summary"]["content_id"])
        self._runs = {name: _search(home, work / name.split()[-1], name) for name in (BEST, GREEDY)}

    def times(self, races: dict[str, Race]) -> list[Row]:
        greedy = self._runs[GREEDY]
        small = {f"`{name}`": run.timing.seconds for name, run in self._runs.items()}
        paper = {
            f"`{name}`": self._projected(run, races, "paper", "fp32")
            for name, run in self._runs.items()
        }
        usual = "Greedy on the usual code, **projected**"
        small[usual] = self._projected(greedy, races, "small", "usual")
        paper[usual] = self._projected(greedy, races, "paper", "usual")
        return [
            {
                "": name,
                "Trainings": str(run.search["cost"]["trained"]),
                "`small`": duration(small[name]),
                "Faster by": f"{small[usual] / small[name]:.1f}x",
                "`paper` in fp32, **projected**": duration(paper[name]),
                "Faster by, **projected**": f"{paper[usual] / paper[name]:.1f}x",
            }
            for name, run in zip(small, [*self._runs.values(), greedy], strict=True)
        ]

    def answers(self) -> list[Row]:
        """Speed counts only beside what was found."""
        baselines = self._runs[BEST].search["baselines"]
        models = {f"`{name}`": run.search["best"] for name, run in self._runs.items()}
        models |= {"The base": baselines["base"], "Constant report": baselines["constant_report"]}
        return [
            {
                "": name,
                "Weights": ":".join(map(str, model.get("weights", {}).values())),
                "Validation Score": f"{model['validation']['score']:.3f}",
                "Test Score": f"{model['test']['score']:.3f}",
                "Distinct test reports": str(model["test"]["distinct_reports"]),
                "Image gain on test": f"{model['test']['image_gain']:.3f}",
            }
            for name, model in models.items()
        ]

    def stages(self) -> list[Row]:
        timings = {"`data add`": self._imported, "`pretrain`": self._pretrained}
        return [{"": name, "Time, peak memory": str(timing)} for name, timing in timings.items()]

    def _projected(self, run: Run, races: dict[str, Race], preset: str, side: str) -> float:
        """Steps and validations alone: nothing for starting, and nothing for the test split."""
        recipe = PRESETS[preset].recipe_for(PRESETS[preset].pretraining)
        validation = races[f"Validation, {preset}"][side]
        if preset == "paper":
            validation *= self._imported.document["studies"]["val"] / VALIDATION_STUDIES
        # With several checkpoints each is validated, and then the chosen one with the beam.
        validations = 1 + recipe.checkpoints * (recipe.checkpoints > 1)
        training = recipe.steps * races[f"SCST step, {preset}"][side] + validations * validation
        return run.turns * training


def _search(pretrained: Path, home: Path, options: str) -> Run:
    """With an empty memo and no server, so that starting Ray and the workers counts."""
    shutil.copytree(pretrained, home)
    timing = command(home, "search", "iu", "--json", *options.split())
    with Database(Home(home).database).read() as db:
        rounds, _ = history.round_page(db, timing.document["id"], offset=0, limit=1000)
    turns, seen = 0, set[int]()
    for each in rounds:
        new = {candidate.trial for candidate in each.candidates} - seen
        turns += math.ceil(len(new) / WORKERS)
        seen |= new
    return Run(timing, turns)
