"""One search's trials, what they cost, and which of them leads."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection

from search_service.runners.base import Outcome
from search_service.schemas.searches import CONTENDING, Best, Cost, Result, Search, Stage, Trial
from search_service.store import history, searches
from search_service.strategies.base import Observation
from search_service.strategies.stages import Request


class Ledger:
    def __init__(self, db: Connection, search: Search) -> None:
        self.search_id = search.id
        self.trials = {trial.key: trial for trial in history.trials_of(db, search.id)}
        self.result = Result(
            cost=search.cost,
            baselines=search.baselines,
            fewest_trials=search.fewest_trials,
            most_trials=search.most_trials,
        )
        self._objective = search.plan.objective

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
        return [t for t in self.trials.values() if t.stage in CONTENDING and t.status == "finished"]

    def settle(self, trial: Trial, outcome: Outcome, trained: bool, evaluated: bool) -> None:
        """`trained` and `evaluated` say which parts this search had to pay for."""
        validation = outcome.validation
        trial.status = "finished"
        trial.source = "blended" if trial.stage == "blends" else "trained" if trained else "reused"
        trial.score = validation.value(self._objective)
        trial.collapsed = validation.collapsed
        trial.validation = validation.evaluation
        trial.seconds = outcome.seconds + validation.seconds
        trial.seconds_paid = trained * outcome.seconds + evaluated * validation.seconds

    def save(self, db: Connection, changed: Sequence[Trial]) -> None:
        """Store the changed trials, with the cost and the leader as they now stand."""
        trials = self.trials.values()
        sources = Counter(trial.source for trial in trials)
        self.result.cost = Cost(
            trained=sources["trained"],
            reused=sources["reused"],
            blended=sources["blended"],
            failed=sum(trial.status == "failed" for trial in trials),
            grid_size=self.result.cost.grid_size,
            seconds=sum(trial.seconds_paid for trial in trials),
            seconds_alone=sum(trial.seconds for trial in trials),
        )
        if contenders := self.contenders():
            self.result.best = as_best(max(contenders, key=lambda t: as_observation(t).rank))
        revision = searches.save_result(db, self.search_id, self.result)
        history.save_trials(db, self.search_id, changed, revision)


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
    )
