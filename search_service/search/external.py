"""Ask and tell. Each call plays the search from the store, so nothing runs between two."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice

from sqlalchemy import Connection

from rewardtune.search_service.errors import ConflictError, WorkFailedError
from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.external import ExternalTrainer
from rewardtune.search_service.runners.own_result import OwnResult
from rewardtune.search_service.schemas.external import Asked, AskRequest, TellRequest
from rewardtune.search_service.schemas.plans import space_of, training_runner
from rewardtune.search_service.schemas.searches import Search, Trial
from rewardtune.search_service.search.conclusion import Conclusion
from rewardtune.search_service.search.ledger import Ledger
from rewardtune.search_service.search.run import SearchRun
from rewardtune.search_service.store import history, memo, searches
from rewardtune.search_service.store.database import Database
from rewardtune.trainer.errors import InputError


class ExternalSearch:
    """A trial is `queued` until it is asked for, and then `running` until it is told of."""

    def __init__(self, home: Home, database: Database, search_id: str) -> None:
        self._home, self._database, self._id = home, database, search_id

    def go_on(self) -> None:
        with self._turn():
            self._play()

    def cancel(self) -> None:
        """Its trials may still be running, so they stay asked, and can be told of."""
        with self._turn() as search, self._database.write() as db:
            if search.status == "waiting":
                searches.set_status(db, self._id, "cancelled")

    def ask(self, request: AskRequest) -> list[Asked]:
        with self._turn() as search:
            if search.status == "cancelled":
                raise ConflictError(f"Search {self._id} was cancelled. Resume it first.")
            if search.status != "waiting":
                return []
            run = self._play()
            states = ("running", "queued") if request.again else ("queued",)
            ready = [t for state in states for t in run.ledger.trials.values() if t.status == state]
            trials = list(islice(chain(ready, iter(run.one_more, None)), request.count))
            for trial in trials:
                trial.status = "running"
            with self._database.write() as db:
                run.ledger.save(db, trials)
        return [Asked(trial=trial.number, **dict(trial)) for trial in trials]

    def tell(self, number: int, told: TellRequest) -> None:
        result = OwnResult.of(told.metrics, told.seconds) if told.metrics else None
        with self._turn() as search:
            with self._database.write() as db:
                ledger = Ledger(db, search)
                trial = ledger.trials[history.get_trial(db, self._id, number).key]
                if changed := _enter(ledger, trial, told, result):
                    ledger.save(db, [trial])
                    self._share(db, search, trial, told, result)
            # Also when nothing changed, since the first telling may have been cut off here.
            if search.status == "waiting" or (changed and search.status != "cancelled"):
                self._play(ledger)

    def _share(
        self,
        db: Connection,
        search: Search,
        trial: Trial,
        told: TellRequest,
        result: OwnResult | None,
    ) -> None:
        subject = search.plan.subject
        if not (isinstance(subject, ExternalTrainer) and subject.memo):
            return
        if told.replace and memo.is_finished(db, trial.key):
            raise ConflictError(
                f"Trial {trial.number} is in the memo, where other searches may have used it, so "
                "it cannot be replaced. Launch a search under a new memo name."
            )
        if result and not told.stopped_early:
            runner = training_runner(self._home, search.plan)
            task = runner.task_for(space_of(search.plan), trial.combination, trial.seed)
            memo.claim(db, runner, task, self._id)
            memo.finish(db, runner, {task.key: result.trial_result})

    @contextmanager
    def _turn(self) -> Iterator[Search]:
        """Jobs that end together tell together."""
        with self._database.read() as db:
            if not searches.get(db, self._id).plan.subject.is_external:
                raise ConflictError(f"Search {self._id} runs its own trials: it is not external.")
        with self._home.sole_use(self._home.root / f"search-{self._id}"):
            with self._database.read() as db:
                search = searches.get(db, self._id)
            yield search

    def _play(self, ledger: Ledger | None = None) -> SearchRun:
        run = SearchRun(self._home, self._database, self._id, ledger)
        run.advance()
        if run.answer is None:
            with self._database.write() as db:
                searches.set_status(db, self._id, "waiting")
            return run
        try:
            Conclusion(run).finish(run.answer)
        except WorkFailedError as error:
            with self._database.write() as db:
                searches.halt(db, self._id, "failed", str(error))
        return run


def _enter(ledger: Ledger, trial: Trial, told: TellRequest, result: OwnResult | None) -> bool:
    """Whether it was news."""
    if trial.stage == "history":
        raise ConflictError(f"Trial {trial.number} was imported, and was not asked for.")
    if trial.status == "finished" and not told.replace:
        # While the user ran it, another search may have put it in the memo.
        if trial.source == "reused" or (result and result.reported == trial.reported):
            return False
        raise ConflictError(
            f"Trial {trial.number} already has another result, with the objective at "
            f"{trial.score:g}. To correct it, tell it with replace (--replace)."
        )
    if result and (missing := [name for name in ledger.goal.needed if name not in result.reported]):
        raise InputError(
            f"metrics: this search needs {', '.join(missing)}, but you gave "
            f"{', '.join(told.metrics)}. Nothing was recorded."
        )
    if told.failed and (trial.status, trial.error) == ("failed", told.failed):
        return False
    ledger.reopen(trial)
    if result:
        ledger.settle(trial, result.trial_result, trained=True, paid=told.seconds)
    elif told.failed:
        ledger.charge(trial, told.seconds)
        ledger.fail(trial, told.failed)
    return True
