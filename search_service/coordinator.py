"""The owner of a home folder: everything that starts, stops or changes work."""

import shutil
from typing import Literal

from search_service.errors import ConflictError
from search_service.estimate import estimate
from search_service.events import EventFile
from search_service.execution.supervisor import Supervisor
from search_service.execution.work import Work, requeue_interrupted
from search_service.home import Home
from search_service.importing import plan_dataset
from search_service.planning import earlier_observations, plan_base, plan_search
from search_service.schemas.assets import Asset, DatasetRequest
from search_service.schemas.requests import BaseRequest, Budget, SearchRequest
from search_service.schemas.searches import Cost, Plan, Result, Search
from search_service.settings import Settings
from search_service.store import assets, history, searches
from search_service.store.database import Database
from search_service.strategies.stages import EXPLORING
from trainer.errors import InputError
from trainer.reach import ANYWHERE, Reach


class Coordinator:
    def __init__(self, home: Home, database: Database, settings: Settings, serving: bool) -> None:
        """One that is `serving` resumes interrupted work, and leaves its own to be resumed."""
        self._ownership = home.take_ownership()
        self._home, self._database, self._serving = home, database, serving
        self._settings, self._events = settings, EventFile(home.events)
        self.supervisor = Supervisor(home, database, settings)
        shutil.rmtree(home.scratch, ignore_errors=True)
        home.scratch.mkdir(exist_ok=True)
        with database.write() as db:
            interrupted = requeue_interrupted(db)
        if serving:
            self.supervisor.warm_up()
            for work in interrupted:
                self.supervisor.submit(work)

    def close(self) -> None:
        self.supervisor.close("queued" if self._serving else "cancelled")
        self._home.server_url.unlink(missing_ok=True)
        self._events.detach()
        self._ownership.release()

    def add_dataset(self, request: DatasetRequest, reach: Reach = ANYWHERE) -> None:
        self._prepare("dataset", plan_dataset(request, reach))

    def pretrain(self, request: BaseRequest) -> None:
        with self._database.read() as db:
            base = plan_base(db, request)
        self._prepare("base", base)

    def launch(self, request: SearchRequest) -> str:
        with self._database.read() as db:
            planned = plan_search(db, request, self._settings)
            earlier = earlier_observations(db, self._home, planned.plan)
        result = self._empty_result(planned.plan)
        if planned.table:
            planned.table.save(self._home)
        with self.supervisor.lock:
            self.supervisor.refuse_a_full_queue()
            with self._database.write() as db:
                search_id = searches.create(db, request.name, planned.plan, result, earlier)
            self.supervisor.submit(Work("search", search_id))
        return search_id

    def cancel(self, work: Work) -> None:
        """Work that has already ended stays as it is."""
        self.supervisor.stop(work, "cancelled")

    def resume(self, search_id: str) -> None:
        """Go on with a cancelled, failed or interrupted search. A failed one tries again."""
        with self.supervisor.lock:
            search = self._halted(search_id)
            if search.status == "finished":
                raise ConflictError(
                    f"Search {search_id} has finished. You can extend it, or retry failed trials."
                )
            self._run_again(search, search.plan, retry=search.status == "failed")

    def retry(self, search_id: str) -> None:
        with self.supervisor.lock:
            search = self._halted(search_id)
            if not search.cost.failed:
                raise ConflictError(f"Search {search_id} has no failed trials.")
            self._run_again(search, search.plan, retry=True)

    def extend(self, search_id: str, budget: Budget) -> None:
        with self.supervisor.lock:
            search = self._halted(search_id)
            changes = budget.model_dump(exclude_none=True)
            if not changes:
                raise InputError("give max_trials, max_seconds or confirm")
            if budget.confirm and search.plan.table_id:
                raise InputError("confirm: only for a search of a base, not of a table")
            with self._database.read() as db:
                explored = sum(t.stage in EXPLORING for t in history.scores_of(db, search_id))
            spent = {"max_trials": explored, "max_seconds": search.cost.seconds, "confirm": 0}
            for name, value in changes.items():
                if value <= (present := max(getattr(search.plan, name) or 0, spent[name])):
                    raise InputError(f"{name}: it must exceed the search's present {present:g}")
            self._run_again(search, search.plan.model_copy(update=changes), retry=False)

    def _prepare(self, kind: Literal["dataset", "base"], asset: Asset) -> None:
        with self.supervisor.lock:
            with self._database.write() as db:
                assets.add(db, asset)
            self.supervisor.submit(Work(kind, asset.name))

    def _empty_result(self, plan: Plan) -> Result:
        with self._database.read() as db:
            expected = estimate(db, self._home, plan, workers=1)
        if expected.refusal:
            raise InputError(expected.refusal)
        return Result(
            cost=Cost(grid_size=expected.grid_size),
            fewest_trials=expected.fewest_trials,
            most_trials=expected.most_trials,
        )

    def _halted(self, search_id: str) -> Search:
        with self._database.read() as db:
            search = searches.get(db, search_id)
        # Outside a server, a queued search is one that was interrupted, and nothing will start it.
        if search.status == "running" or (search.status == "queued" and self._serving):
            raise ConflictError(f"Search {search_id} is {search.status}.")
        return search

    def _run_again(self, search: Search, plan: Plan, retry: bool) -> None:
        self.supervisor.refuse_a_full_queue()
        result = self._empty_result(plan)
        result.cost, result.best, result.baselines = search.cost, search.best, search.baselines
        with self._database.write() as db:
            if retry:
                history.forget_failures(db, search.id)
                result.cost.failed = 0
            searches.save_result(db, search.id, result)
            searches.requeue(db, search.id, plan)
        self.supervisor.submit(Work("search", search.id))
