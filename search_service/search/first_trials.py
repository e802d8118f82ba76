"""A search's first trials show whether its trainer works at all."""

from functools import cached_property
from itertools import islice

from rewardtune.search_service.errors import WorkFailedError
from rewardtune.search_service.runners.base import Runner
from rewardtune.search_service.schemas.fields import FIRST_FRESH_SEED
from rewardtune.search_service.search.ledger import Ledger
from rewardtune.search_service.store import memo
from rewardtune.search_service.store.database import Database

FAILURES_BEFORE_GIVING_UP = 4


class FirstTrials:
    def __init__(self, database: Database, runner: Runner, ledger: Ledger) -> None:
        self._database, self._runner, self._ledger = database, runner, ledger

    @property
    def run_alone(self) -> bool:
        """Until the trainer has given a result that this search can use."""
        has_trained = self._ledger.result.cost.trained > 0
        return self._runner.checks_first_trial and not has_trained and not self._worked_before

    def give_up_if_all_failed(self) -> None:
        """By the first trials asked, not the first to end, so that workers do not matter."""
        count = 1 if self.run_alone else FAILURES_BEFORE_GIVING_UP
        if self._ledger.result.cost.failed < count:
            return  # Looking would pass every reused trial, at every round.
        own = (t for t in self._ledger.trials.values() if t.source not in ("reused", "imported"))
        first = list(islice(own, count))
        if [trial.status for trial in first] == ["failed"] * count:
            which = f"{count} trials all failed" if count > 1 else "trial failed, so no other ran"
            raise WorkFailedError(f"The first {which}. {first[0].error}")

    @cached_property
    def _worked_before(self) -> bool:
        with self._database.read() as db:
            earlier = memo.earlier_results(db, self._runner, FIRST_FRESH_SEED)
        return any(not measurement.lacks(self._ledger.goal) for _, measurement in earlier)
