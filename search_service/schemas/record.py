"""A report's `record.json`: what a reviewer needs to rerun a search, and to check the outcome."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Literal, Self

from rewardtune.search_service.document import Document
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.schemas.searches import NamedWeights, Search, Status, Trial, Verdict
from rewardtune.search_service.strategies.base import Stage
from rewardtune.search_service.strategies.values import Params
from rewardtune.trainer.results import Environment


class Hardware(Document):
    """What some of a search's trainings ran on. None stands for what they did not record."""

    trainings: int = 0
    device: str | None
    environment: Environment | None


class RecordedTrial(Document):
    number: int
    stage: Stage
    weights: NamedWeights
    params: Params
    seed: int
    score: float | None

    @classmethod
    def of(cls, trial: Trial) -> Self:
        return cls.model_validate(trial, from_attributes=True)


class SearchRecord(Document):
    """It holds no report's text, and none of the folders that rewardtune keeps track of."""

    format: Literal[1] = 1
    search: str
    status: Status
    launched_at: datetime
    marks: list[str]
    commands: list[str]
    """They make the dataset and the base, and then rerun the search."""
    request: dict[str, Any]
    """A body for `POST /searches`."""
    plan: dict[str, Any]
    seeds: dict[str, list[int]]
    content_ids: dict[str, str]
    settings: dict[str, dict[str, Any]]
    """Of the dataset and the base."""
    versions: dict[str, int | str]
    """Of the built-in training, its metrics and its labeller."""
    hardware: list[Hardware]
    """Of built-in trainings. The versions at the search's launch are in `plan.software`."""
    written_by: str
    """The version of rewardtune that wrote this record, which need not have run the search."""
    winner: RecordedTrial | None
    verdicts: list[Verdict]
    trials: list[RecordedTrial]

    def differences(self, rerun: Search, trials: Iterable[Trial]) -> list[str]:
        """Empty if the rerun had the same inputs, trials, scores and winner."""
        found = [
            f"Its {name} has the content id {now}, and the record's has {self.content_ids[name]}."
            for name, now in content_ids(rerun.plan).items()
            if self.content_ids.get(name, now) != now
        ]
        if rerun.plan.training and rerun.plan.training.versions.pinned != self.versions:
            found.append("It trains or scores by other versions of the method than the record's.")
        again = list(map(RecordedTrial.of, trials))
        ours, theirs = _scores(self.trials), _scores(again)
        shared = ours.keys() & theirs.keys()
        if missing := len(ours) - len(shared):
            found.append(f"It did not score {missing:,} of the record's {len(ours):,} trials.")
        if other := [key for key in shared if not math.isclose(ours[key], theirs[key])]:
            most = max(abs(ours[key] - theirs[key]) for key in other)
            found.append(f"{len(other):,} of its trials score otherwise, by up to {most:.2g}.")
        winners = [trial for trial in again if rerun.best and trial.number == rerun.best.trial]
        recorded = [self.winner] if self.winner else []
        if self.status == "finished" and _scores(winners).keys() != _scores(recorded).keys():
            found.append("Its winner is not the record's.")
        return found


def content_ids(plan: Plan) -> dict[str, str]:
    reads = plan.training or plan.preview
    ids = {
        "dataset": reads.dataset_id if reads else None,
        "base": plan.training.base_id if plan.training else None,
        "table": plan.table_id,
        "trainer": plan.runner.source if plan.runner else None,
    }
    return {name: content for name, content in ids.items() if content}


def _scores(trials: Sequence[RecordedTrial]) -> dict[object, float]:
    return {
        (trial.stage, trial.seed, frozenset((trial.weights | trial.params).items())): trial.score
        for trial in trials
        if trial.score is not None
    }
