"""One search's trials, what they cost, and which of them leads."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection

from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.base import TrialResult, metrics_of
from rewardtune.search_service.schemas.searches import CONTENDING, Best, Cost, Result, Search, Trial
from rewardtune.search_service.store import history, searches
from rewardtune.search_service.strategies.base import Observation, Stage
from rewardtune.search_service.strategies.space import Weights
from rewardtune.search_service.tracking.meters import Meter


class Ledger:
    """Keeps running totals, so that a trial costs the same however many came before it."""

    def __init__(self, db: Connection, search: Search) -> None:
        self.search_id = search.id
        self.trials = {trial.key: trial for trial in history.trials_of(db, search.id)}
        self.result = Result(**dict(search) | {"cost": Cost(grid_size=search.cost.grid_size)})
        self._objective = search.plan.objective
        self._leader: Trial | None = None
        for trial in self.trials.values():
            self._count(trial)

    def enter(self, key: str, weights: Weights, seed: int, stage: Stage) -> Trial:
        """The search's trial of this key, which is added if it is new."""
        if key not in self.trials:
            self.trials[key] = Trial(
                number=len(self.trials) + 1,
                key=key,
                stage=stage,
                weights=weights,
                seed=seed,
            )
        return self.trials[key]

    def contenders(self) -> list[Trial]:
        return list(filter(_contends, self.trials.values()))

    def settle(self, trial: Trial, result: TrialResult, trained: bool, paid: float = 0) -> None:
        validation = result.validation
        with self._recounting(trial):
            trial.validation, trial.reported = validation.evaluation, validation.reported
            trial.seconds_paid += paid
            trial.seconds = max(result.seconds + validation.seconds, trial.seconds_paid)
            # The training stays in the memo, for a search with another objective.
            if cause := validation.lacks(self._objective):
                trial.status, trial.error = "failed", cause
                return
            trial.status, trial.collapsed = "finished", validation.collapsed
            trial.score = validation.value(self._objective)
            trial.source = (
                "blended" if trial.stage == "blends" else "trained" if trained else "reused"
            )

    def settle_restored(self, trial: Trial) -> None:
        with self._recounting(trial):
            trial.status, trial.source = "finished", "trained"

    def charge(self, trial: Trial, seconds: float) -> None:
        """For an attempt that gave no score, or that only restored a checkpoint."""
        with self._recounting(trial):
            trial.seconds_paid += seconds
            trial.seconds = max(trial.seconds, trial.seconds_paid)

    def fail(self, trial: Trial, cause: str) -> None:
        with self._recounting(trial):
            trial.status, trial.error = "failed", cause

    def save(self, db: Connection, changed: Sequence[Trial]) -> None:
        """Store the changed trials, with the cost and the leader as they now stand."""
        leader = as_best(self._leader) if self._leader else None
        if self.result.answer_budget:
            self.result.leader = leader
        else:
            self.result.best = leader
        revision = searches.save_result(db, self.search_id, self.result)
        history.save_trials(db, self.search_id, changed, revision)

    @contextmanager
    def _recounting(self, trial: Trial) -> Iterator[None]:
        self._add_cost(trial, -1)
        yield
        self._count(trial)

    def _add_cost(self, trial: Trial, sign: int) -> None:
        cost = self.result.cost
        cost.trained += sign * (trial.source == "trained")
        cost.reused += sign * (trial.source == "reused")
        cost.blended += sign * (trial.source == "blended")
        cost.failed += sign * (trial.status == "failed")
        cost.seconds += sign * trial.seconds_paid
        cost.seconds_alone += sign * trial.seconds

    def _count(self, trial: Trial) -> None:
        self._add_cost(trial, +1)
        if _contends(trial):
            rivals = (trial, self._leader or trial)
            self._leader = max(rivals, key=_standing)


def charge_interrupted(db: Connection, home: Home, search_id: str) -> None:
    """Pay for the attempts that were under way when the search lost its driver."""
    meters = Meter.unread(home, search_id)
    if readings := {key: reading for key, meter in meters.items() if (reading := meter.take())}:
        last_tick = max(reading.last_tick for reading in readings.values())
        searches.count_elapsed(db, search_id, until=min(last_tick, time.time()))
        ledger = Ledger(db, searches.get(db, search_id))
        for key, reading in readings.items():
            ledger.charge(ledger.trials[key], reading.seconds)
        ledger.save(db, [ledger.trials[key] for key in readings])


def _contends(trial: Trial) -> bool:
    return trial.stage in CONTENDING and trial.status == "finished"


def _standing(trial: Trial) -> tuple[object, ...]:
    return *Observation(trial.weights, trial.score, trial.collapsed).rank, -trial.number


def as_observation(trial: Trial, asked_as: Weights | None = None) -> Observation:
    """A strategy that asked for 2:2 hears of 2:2, though the trial is 1:1."""
    metrics = metrics_of(trial.score, trial.validation, trial.reported)
    return Observation(asked_as or trial.weights, trial.score, trial.collapsed, metrics)


def as_best(trial: Trial) -> Best:
    assert trial.score is not None
    return Best(
        weights=trial.weights,
        score=trial.score,
        trial=trial.number,
        collapsed=trial.collapsed,
        validation=trial.validation,
        reported=trial.reported,
    )
