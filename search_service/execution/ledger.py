"""One search's trials, what they cost, and which of them leads."""

from collections.abc import Sequence

from sqlalchemy import Connection

from search_service.runners.base import Outcome
from search_service.schemas.searches import CONTENDING, Best, Cost, Result, Search, Stage, Trial
from search_service.store import history, searches
from search_service.strategies.base import Observation
from search_service.strategies.stages import Request


class Ledger:
    """Keeps running totals, so that a trial costs the same however many came before it."""

    def __init__(self, db: Connection, search: Search) -> None:
        self.search_id = search.id
        self.trials = {trial.key: trial for trial in history.trials_of(db, search.id)}
        self.result = Result(
            cost=Cost(grid_size=search.cost.grid_size),
            baselines=search.baselines,
            fewest_trials=search.fewest_trials,
            most_trials=search.most_trials,
        )
        self._objective = search.plan.objective
        self._leader: Trial | None = None
        for trial in self.trials.values():
            self._count(trial)

    def enter(self, key: str, request: Request, stage: Stage) -> Trial:
        """The search's trial of this key, which is added if it is new."""
        if key not in self.trials:
            self.trials[key] = Trial(
                number=len(self.trials) + 1,
                key=key,
                stage=stage,
                weights=request.weights,
                seed=request.seed,
            )
        return self.trials[key]

    def contenders(self) -> list[Trial]:
        return list(filter(_contends, self.trials.values()))

    def settle(self, trial: Trial, outcome: Outcome, trained: bool, evaluated: bool) -> None:
        """`trained` and `evaluated` say which parts this search had to pay for."""
        validation = outcome.validation
        trial.status = "finished"
        trial.source = "blended" if trial.stage == "blends" else "trained" if trained else "reused"
        trial.score = validation.value(self._objective)
        trial.collapsed = validation.collapsed
        trial.validation, trial.reported = validation.evaluation, validation.reported
        trial.seconds = outcome.seconds + validation.seconds
        trial.seconds_paid = trained * outcome.seconds + evaluated * validation.seconds
        self._count(trial)

    def settle_restored(self, trial: Trial, outcome: Outcome) -> None:
        cost, seconds = self.result.cost, outcome.seconds + outcome.validation.seconds
        if trial.source == "reused":
            cost.reused, cost.trained = cost.reused - 1, cost.trained + 1
        trial.status, trial.source = "finished", "trained"
        trial.seconds_paid += seconds
        cost.seconds += seconds

    def fail(self, trial: Trial, cause: str) -> None:
        trial.status, trial.error = "failed", cause
        self._count(trial)

    def save(self, db: Connection, changed: Sequence[Trial]) -> None:
        """Store the changed trials, with the cost and the leader as they now stand."""
        self.result.best = as_best(self._leader) if self._leader else None
        revision = searches.save_result(db, self.search_id, self.result)
        history.save_trials(db, self.search_id, changed, revision)

    def _count(self, trial: Trial) -> None:
        cost = self.result.cost
        cost.trained += trial.source == "trained"
        cost.reused += trial.source == "reused"
        cost.blended += trial.source == "blended"
        cost.failed += trial.status == "failed"
        cost.seconds += trial.seconds_paid
        cost.seconds_alone += trial.seconds
        if _contends(trial):
            rivals = (trial, self._leader or trial)
            self._leader = max(rivals, key=lambda each: (as_observation(each).rank, -each.number))


def _contends(trial: Trial) -> bool:
    return trial.stage in CONTENDING and trial.status == "finished"


def as_observation(trial: Trial) -> Observation:
    return Observation(trial.weights, trial.score, trial.collapsed)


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
