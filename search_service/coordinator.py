"""The owner of a home folder: everything that starts, stops or changes work."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from sqlalchemy import Connection

from rewardtune.search_service.errors import ConflictError, DiskFullError, NotFoundError
from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.datasets import plan_dataset
from rewardtune.search_service.planning.estimate import Done, estimate, may_be_refused, trial_bounds
from rewardtune.search_service.planning.extension import done_by, extended_plan
from rewardtune.search_service.planning.language import check_language
from rewardtune.search_service.planning.plans import earlier_observations, plan_base, plan_search
from rewardtune.search_service.planning.runs.history import import_history
from rewardtune.search_service.schemas.assets import Asset, Base, Dataset, DatasetRequest
from rewardtune.search_service.schemas.fields import Body
from rewardtune.search_service.schemas.plans import Plan, space_of
from rewardtune.search_service.schemas.requests import BaseRequest, Budget, SearchRequest
from rewardtune.search_service.schemas.searches import ACTIVE, Cost, Result, Search
from rewardtune.search_service.schemas.upkeep import Deletion
from rewardtune.search_service.search.external import ExternalSearch
from rewardtune.search_service.search.ledger import charge_interrupted
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store import assets, history, searches
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.store.dependents import refuse_stale_names
from rewardtune.search_service.supervision.supervisor import Supervisor
from rewardtune.search_service.supervision.work import Work, look_up, requeue_interrupted
from rewardtune.search_service.trackers.follower import Follower, destinations
from rewardtune.search_service.tracking.events import EventFile
from rewardtune.search_service.tracking.meters import Meter
from rewardtune.search_service.upkeep import deletion, renaming
from rewardtune.search_service.upkeep.files import empty_trash
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.allowed_paths import ANYWHERE, AllowedPaths


class Coordinator:
    def __init__(self, home: Home, database: Database, settings: Settings, serving: bool) -> None:
        """One that is `serving` resumes interrupted work, and leaves its own to be resumed."""
        trackers = destinations(settings)
        self._ownership = home.take_ownership()
        self._home, self._database, self._serving = home, database, serving
        self._settings, self._events = settings, EventFile(home.events)
        self.supervisor = Supervisor(home, database, settings)
        with database.write() as db:
            interrupted = requeue_interrupted(db)
            self._charge_all_interrupted(db)
        shutil.rmtree(home.scratch, ignore_errors=True)
        home.scratch.mkdir(exist_ok=True)
        self._followers = [Follower(home, database, *each) for each in trackers.items()]
        if serving:
            self.supervisor.warm_up()
            for work in interrupted:
                self.supervisor.submit(work)

    def close(self) -> None:
        self.supervisor.close("queued" if self._serving else "cancelled")
        # On a full disk, the next coordinator finds the work interrupted.
        with suppress(DiskFullError), self._database.write() as db:
            self._charge_all_interrupted(db)
        for follower in self._followers:
            follower.close()
        self._home.server_url.unlink(missing_ok=True)
        self._events.detach()
        self._ownership.release()

    def add_dataset(
        self, request: DatasetRequest, allowed: AllowedPaths = ANYWHERE, key: str | None = None
    ) -> str:
        """Like `pretrain`, it gives the name, which may have changed since a key's first use."""
        dataset = plan_dataset(request, allowed, self._settings.backbones)
        return self._prepare("dataset", Dataset, lambda _: dataset, _request_id(request, key))

    def pretrain(self, request: BaseRequest, key: str | None = None) -> str:
        plan = partial(plan_base, request=request)
        return self._prepare("base", Base, plan, _request_id(request, key))

    def launch(self, request: SearchRequest, key: str | None = None) -> str:
        search_id = _request_id(request, key) or searches.new_id()
        with self._database.read() as db:
            with suppress(NotFoundError):  # What it names may have been renamed since.
                return searches.get(db, search_id).id
            plan = plan_search(db, request, self._settings)
            earlier = earlier_observations(db, self._home, plan, request.earlier)
        check_language(self._home, plan)
        imported = import_history(request.history, plan)
        self._refuse_if_too_large(plan)
        fewest, most = trial_bounds(plan)
        cost = Cost(grid_size=space_of(plan).size, imported=len(imported))
        result = Result(notes=plan.readings, cost=cost, fewest_trials=fewest, most_trials=most)
        with self.supervisor.lock:
            with self._database.read() as db, suppress(NotFoundError):
                return searches.get(db, search_id).id
            self.supervisor.refuse_a_full_queue()
            with self._database.write() as db:
                refuse_stale_names(db, plan)
                plan.subject.save(self._home)  # Here, no `gc` or deletion can come between.
                searches.create(db, request.name, plan, result, earlier, search_id)
                history.save_trials(db, search_id, imported, searches.get(db, search_id).revision)
            self._start(search_id, plan)
        return search_id

    def cancel(self, work: Work) -> None:
        """Work that has already ended stays as it is."""
        with self.supervisor.lock:
            self.supervisor.stop(work, "cancelled")
            if work.kind == "search":
                with self._database.write() as db:
                    charge_interrupted(db, self._home, work.name)
                    is_external = searches.get(db, work.name).plan.subject.is_external
                if is_external:
                    ExternalSearch(self._home, self._database, work.name).cancel()

    def resume(self, search_id: str) -> None:
        """Go on with a cancelled, failed or interrupted search. A failed one tries again."""
        self._refuse_changed_code(search_id)
        with self.supervisor.lock:
            search = self._halted(search_id)
            if search.status == "finished":
                raise ConflictError(
                    f"Search {search_id} has finished. You can extend it, or retry failed trials."
                )
            self._run_again(search, search.plan, retry=search.status == "failed")

    def retry(self, search_id: str) -> None:
        self._refuse_changed_code(search_id)
        with self.supervisor.lock:
            search = self._halted(search_id)
            if not search.cost.failed:
                raise ConflictError(f"Search {search_id} has no failed trials.")
            self._run_again(search, search.plan, retry=True)

    def extend(self, search_id: str, budget: Budget) -> None:
        self._refuse_changed_code(search_id)
        with self.supervisor.lock:
            search = self._halted(search_id)
            with self._database.read() as db:
                plan = extended_plan(db, search, budget)
            self._run_again(search, plan, retry=False)

    def resume_preparation(self, work: Work) -> None:
        """As if its request were made again, so an import sees what has changed in its files."""
        with self.supervisor.lock:
            with self._database.write() as db:
                asset, title = look_up(db, work), f"The {work.kind} {work.name!r}"
                assert isinstance(asset, Asset)
                if asset.status == "finished":
                    raise ConflictError(f"{title} has finished.")
                if self._is_at_work(asset):
                    raise ConflictError(f"{title} is {asset.status}.")
                asset.status, asset.error, asset.created_at = "queued", None, datetime.now(UTC)
                assets.save(db, asset)
            self.supervisor.submit(work)

    def rename(self, work: Work, name: str) -> None:
        with self._held_still(work) as stored:
            renaming.rename(self._home, self._database, stored, name)

    def delete(self, work: Work) -> Deletion:
        with self._held_still(work) as stored:
            return deletion.delete(self._home, self._database, stored)

    @contextmanager
    def _held_still(self, work: Work) -> Iterator[Search | Asset]:
        """No work starts meanwhile."""
        with self.supervisor.lock:
            with self._database.read() as db:
                stored = look_up(db, work)
            if stored.status not in ACTIVE:
                # Its process may outlive its stored end, and would be looked up by this name.
                self.supervisor.stop(work, stored.status)
            yield stored
        empty_trash(self._home)

    def _is_at_work(self, work: Search | Asset) -> bool:
        """Outside a server, queued work was interrupted, and nothing will start it."""
        return work.status == "running" or (work.status == "queued" and self._serving)

    def _prepare(
        self,
        kind: Literal["dataset", "base"],
        model: type[Asset],
        plan: Callable[[Connection], Asset],
        request_id: str | None,
    ) -> str:
        with self.supervisor.lock:
            with self._database.write() as db:
                for earlier in assets.list_all(db, model) if request_id else ():
                    if earlier.request_id == request_id:
                        return earlier.name
                asset = plan(db)
                asset.request_id = request_id
                assets.add(db, asset)
            self.supervisor.submit(Work(kind, asset.name))
        return asset.name

    def _charge_all_interrupted(self, db: Connection) -> None:
        for search_id in Meter.searches_with_unread(self._home):
            with suppress(NotFoundError, KeyError):  # An older database may have been put back.
                charge_interrupted(db, self._home, search_id)

    def _refuse_if_too_large(self, plan: Plan, begun: Search | None = None) -> None:
        if not may_be_refused(plan):
            return  # An estimate reads every trial of the subject.
        with self._database.read() as db:
            done = done_by(db, begun, plan) if begun else Done()
            refusal = estimate(db, self._home, plan, workers=1, done=done).refusal
        if refusal:
            raise InputError(refusal)

    def _refuse_changed_code(self, search_id: str) -> None:
        """Not under the supervisor's lock, since a user's trainer may be slow to import."""
        self._halted(search_id).plan.subject.refuse_changed_code(self._home)

    def _halted(self, search_id: str) -> Search:
        with self._database.read() as db:
            search = searches.get(db, search_id)
        if self._is_at_work(search):
            raise ConflictError(f"Search {search_id} is {search.status}.")
        return search

    def _run_again(self, search: Search, plan: Plan, retry: bool) -> None:
        self.supervisor.refuse_a_full_queue()
        self._refuse_if_too_large(plan, search)
        search.fewest_trials, search.most_trials = trial_bounds(plan)
        with self._database.write() as db:
            if retry:
                history.forget_failures(db, search.id)
                search.cost.failed = 0
            searches.save_result(db, search.id, search)
            searches.requeue(db, search.id, plan)
        self._start(search.id, plan)

    def _start(self, search_id: str, plan: Plan) -> None:
        if plan.subject.is_external:
            ExternalSearch(self._home, self._database, search_id).go_on()
        else:
            self.supervisor.submit(Work("search", search_id))


def _request_id(request: Body, key: str | None) -> str | None:
    """The same request with the same key starts one work, for a caller who missed the reply."""
    return searches.new_id([key, request.model_dump(mode="json")]) if key else None
