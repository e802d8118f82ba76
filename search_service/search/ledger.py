"""One search's trials, what they cost, and which of them leads."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.base import TrialResult, metrics_of
from rewardtune.search_service.schemas.searches import CONTENDING, Best, Cost, Result, Search, Trial
from rewardtune.search_service.store import history, searches
from rewardtune.search_service.strategies.base import EXPLORING, Observation, Stage
from rewardtune.search_service.strategies.goal import Goal, Metrics
from rewardtune.search_service.strategies.values import Params, Weights
from rewardtune.search_service.tracking.meters import Meter

# The fields of a result that hold whatever its answer is.
APART_FROM_ANSWER = ("cost", "baselines", "limits", "front", "fewest_trials", "most_trials")


class Ledger:
    """Keeps running totals, so that a trial costs the same however many came before it."""

    def __init__(self, db: Connection, search: Search) -> None:
        self.search_id = search.id
        self.trials = {trial.key: trial for trial in history.trials_of(db, search.id)}
        self.result = Result(**dict(search))
        self._objective, goal = search.plan.objective, search.plan.goal
        self.goal = replace(goal, limits=search.limits or goal.limits)
        self._count_all()

    def enter(self, key: str, weights: Weights, params: Params, seed: int, stage: Stage) -> Trial:
        """The search's trial of this key, which is added if it is new."""
        if key not in self.trials:
            number = len(self.trials) + 1
            self.trials[key] = Trial(
                number=number, key=key, stage=stage, weights=weights, params=params, seed=seed
            )
        trial = self.trials[key]
        if (trial.stage, stage) == ("experts", "finalists"):  # It weighs one reward alone.
            trial.stage = stage
            self._count_all()
        return trial

    def of_stage(self, *stages: Stage) -> list[Trial]:
        return [trial for trial in self.trials.values() if trial.stage in stages]

    def set_limits(self, db: Connection, goal: Goal) -> None:
        """With their bounds, by which the trials that came before are judged too."""
        if self.result.limits != goal.limits:
            self.goal, self.result.limits = goal, list(goal.limits)
            for trial in self.trials.values():
                trial.unmet = goal.unmet(metrics_of_trial(trial))
            self._count_all()
            self.save(db, list(self.trials.values()))

    def contenders(self) -> list[Trial]:
        return list(filter(_contends, self.trials.values()))

    def last_affordable(self, stage: Stage | None, max_seconds: float | None) -> float:
        """The number of the last trial that the time budget lets start."""
        if max_seconds is None or stage not in EXPLORING or self.result.cost.seconds < max_seconds:
            return math.inf
        trials = [trial for trial in self.trials.values() if trial.stage == stage]
        begun = [trial.number for trial in trials if trial.seconds_paid]
        if not begun and not any(trial.status == "finished" for trial in trials):
            return math.inf  # However small the budget, something is tried.
        # All up to the last that was begun were within the budget, and a retry may fill a gap.
        return max(begun, default=0)

    def settle(self, trial: Trial, result: TrialResult, trained: bool, paid: float = 0) -> None:
        validation, paid = result.validation, trial.seconds_paid + paid
        changes = {
            "validation": validation.evaluation,
            "reported": validation.reported,
            "seconds_paid": paid,
            "seconds": max(result.seconds + validation.seconds, paid),
        }
        # The training stays in the memo, for a search with another objective.
        if cause := validation.lacks(self.goal):
            self._change(trial, **changes, status="failed", error=cause)
            return
        self._change(
            trial,
            **changes,
            status="finished",
            collapsed=validation.collapsed,
            score=validation.value(self._objective),
            unmet=self.goal.unmet(validation.metrics) if self.goal.limits else [],
            source="blended" if trial.stage == "blends" else "trained" if trained else "reused",
        )

    def reopen(self, trial: Trial) -> None:
        """Forget its result, and what was paid for that. Only an external trial's can be wrong."""
        was_finished = trial.status == "finished"
        forgotten = dict.fromkeys(("source", "score", "reported", "error"))
        self._change(trial, **forgotten, status="queued", collapsed=False, unmet=[])
        if was_finished:
            trial.seconds = trial.seconds_paid = 0
            # The last answer may rest on it, and so may the leader and the front.
            self.result = Result(**{name: getattr(self.result, name) for name in APART_FROM_ANSWER})
            self._count_all()

    def settle_restored(self, trial: Trial) -> None:
        self._change(trial, status="finished", source="trained")

    def charge(self, trial: Trial, seconds: float) -> None:
        """For an attempt that gave no score, or that only restored a checkpoint."""
        paid = trial.seconds_paid + seconds
        self._change(trial, seconds_paid=paid, seconds=max(trial.seconds, paid))

    def fail(self, trial: Trial, cause: str) -> None:
        self._change(trial, status="failed", error=cause)

    def save(self, db: Connection, changed: Sequence[Trial]) -> None:
        """Store the changed trials, with the cost and the leader as they now stand."""
        leader = as_best(self._leader) if self._leader else None
        if self.result.answer_budget:
            self.result.leader = leader
        else:
            self.result.best = leader
        revision = searches.save_result(db, self.search_id, self.result)
        history.save_trials(db, self.search_id, changed, revision)

    def _change(self, trial: Trial, **changes: object) -> None:
        self._add_cost(trial, -1)
        vars(trial).update(changes)  # pydantic's own way of setting is a fifth of a large replay.
        self._count(trial)

    def _add_cost(self, trial: Trial, sign: int) -> None:
        cost = vars(self.result.cost)
        if trial.stage == "history":
            cost["imported"] += sign
        else:
            if trial.source:
                cost[trial.source] += sign
            if trial.status == "failed":
                cost["failed"] += sign
        cost["seconds"] += sign * trial.seconds_paid
        cost["seconds_alone"] += sign * trial.seconds

    def _count_all(self) -> None:
        self.result.cost, self.result.front = Cost(grid_size=self.result.cost.grid_size), []
        self._leader: Trial | None = None
        for trial in self.trials.values():
            self._count(trial)

    def _count(self, trial: Trial) -> None:
        self._add_cost(trial, +1)
        if _contends(trial) and not trial.unmet:
            if not self._leader or _standing(trial) > _standing(self._leader):
                self._leader = trial
            if self.goal.front and not trial.collapsed:
                self._offer_to_front(trial)

    def _offer_to_front(self, trial: Trial) -> None:
        beats, metrics = self.goal.beats, metrics_of_trial(trial)
        others = [(each, metrics_of_trial(each)) for each in self.result.front if each is not trial]
        if not any(beats(theirs, metrics) for _, theirs in others):
            unbeaten = [each for each, theirs in others if not beats(metrics, theirs)]
            self.result.front = sorted([*unbeaten, trial], key=lambda each: each.number)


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
    """As `Observation.rank`, among those that have a score and meet the limits."""
    return not trial.collapsed, trial.score, -trial.number


def metrics_of_trial(trial: Trial) -> Metrics:
    return metrics_of(trial.score, trial.validation, trial.reported)


def as_observation(trial: Trial, asked_as: Weights | None = None) -> Observation:
    """A strategy that asked for 2:2 hears of 2:2, though the trial is 1:1."""
    imported = trial.stage == "history"
    return Observation(
        asked_as or trial.weights,
        trial.score,
        trial.collapsed,
        metrics_of_trial(trial),
        trial.params,
        seed=None if imported else trial.seed,
        imported=imported,
    )


def as_best(trial: Trial) -> Best:
    assert trial.score is not None
    return Best(
        weights=trial.weights,
        params=trial.params,
        score=trial.score,
        trial=trial.number,
        collapsed=trial.collapsed,
        validation=trial.validation,
        reported=trial.reported,
    )
