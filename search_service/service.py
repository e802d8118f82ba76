"""A home folder, opened: for reading alone, or with the coordinator that owns it."""

import secrets
from collections.abc import Collection, Generator, Iterator
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from typing import Literal

from rewardtune.search_service.cluster.membership import ClusterInfo
from rewardtune.search_service.cluster.slots import Machine, Slots, allowed_cpus
from rewardtune.search_service.coordinator import Coordinator
from rewardtune.search_service.errors import ConflictError, DiskFullError
from rewardtune.search_service.home import Home
from rewardtune.search_service.hosts import claim_for_this_host
from rewardtune.search_service.planning.estimate import Done, estimate
from rewardtune.search_service.planning.extension import done_by, extended_plan
from rewardtune.search_service.planning.language import check_language
from rewardtune.search_service.planning.plans import plan_search
from rewardtune.search_service.planning.runs.history import import_history
from rewardtune.search_service.processes.warm_process import WarmProcess
from rewardtune.search_service.schemas.analysis import Estimate
from rewardtune.search_service.schemas.assets import Base, Dataset, Resources
from rewardtune.search_service.schemas.plans import Plan, training_runner
from rewardtune.search_service.schemas.requests import Budget, SearchRequest
from rewardtune.search_service.schemas.upkeep import Deletion, Garbage
from rewardtune.search_service.search.external import ExternalSearch
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store import searches
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.store.snapshot import Snapshot, is_writable
from rewardtune.search_service.supervision.work import Work, look_up, requeue_interrupted
from rewardtune.search_service.upkeep.backup import archive
from rewardtune.search_service.upkeep.deletion import foresee_deletion
from rewardtune.search_service.upkeep.garbage import collect_garbage, find_garbage
from rewardtune.search_service.views.reading import Reader

Role = Literal["reader", "command", "server"]


class Service:
    def __init__(self, settings: Settings, role: Role) -> None:
        self.settings = settings
        self.home = Home.open(settings.home)
        if role != "reader":
            self._refuse_if_read_only()
        is_server = role == "server"
        # A command talks only to itself, so its token needs no place on the disk.
        self.token = (settings.token or self.home.token()) if is_server else secrets.token_urlsafe()
        # Apart, so that a long evaluation keeps no upload waiting.
        self.writer = WarmProcess(self.home.log("generate"))
        self.evaluator = WarmProcess(self.home.log("evaluate"))
        self.scorer = WarmProcess(self.home.log("score"))
        self.reporter = WarmProcess(self.home.log("report"))
        self._coordinator = None
        with ExitStack() as held:
            if is_writable(self.home.database):
                held.enter_context(claim_for_this_host(self.home.root))
            database = self._open_to_read() if role == "reader" else Database(self.home.database)
            self._database = held.enter_context(closing(database))
            if role != "reader":
                self._coordinator = Coordinator(self.home, database, settings, is_server)
            self._held = held.pop_all()

    @property
    def coordinator(self) -> Coordinator:
        if self._coordinator is None:
            raise ConflictError("This home folder was opened for reading only.")
        return self._coordinator

    @contextmanager
    def read(self) -> Iterator[Reader]:
        with self._database.read() as db:
            yield Reader(self.home, db)

    def estimate(self, request: SearchRequest) -> Estimate:
        with self._database.read() as db:
            plan = plan_search(db, request, self.settings)
            check_language(self.home, plan)
            import_history(request.history, plan)
            return estimate(db, self.home, plan, self._workers(plan), Done())

    def estimate_extension(self, search_id: str, budget: Budget) -> Estimate:
        with self._database.read() as db:
            search = searches.get(db, search_id)
            plan = extended_plan(db, search, budget)
            return estimate(db, self.home, plan, self._workers(plan), done_by(db, search, plan))

    def external(self, search_id: str) -> ExternalSearch:
        """It needs no coordinator, so jobs can tell at once, and beside a command that trains."""
        self._refuse_if_read_only()
        if isinstance(self._database, Snapshot):
            raise DiskFullError(f"The disk of {self.home.root} is full. Nothing was recorded.")
        return ExternalSearch(self.home, self._database, search_id)

    def resources(self) -> Resources:
        machines = self._machines()
        cpus = sum(machine.cpus for machine in machines)
        gpus = sum(machine.gpus for machine in machines) if self._cluster else None
        with self.read() as reader:
            here = (s for s in searches.active(reader.db) if not s.plan.subject.is_submitted())
            running = list(map(reader.with_running, here))
            preparing = [*reader.assets(Dataset), *reader.assets(Base)]
        at_work = sum(trial.activity is not None for search in running for trial in search.running)
        slots = self._slots(uses_gpu=True)
        busy = min(at_work, slots.count)
        # Importing and pretraining take all of this machine's cores, and one GPU if it has any.
        prepares = not self.settings.ray_address and any(a.status == "running" for a in preparing)
        return Resources(
            cpus=cpus,
            gpus=gpus,
            cpus_in_use=cpus if prepares else busy * slots.cpus_each,
            gpus_in_use=min(gpus or 0, prepares + busy * slots.gpus_each),
        )

    def find_garbage(self) -> Garbage:
        return find_garbage(self.home, self._database)

    def collect_garbage(self, ids: Collection[str]) -> Garbage:
        self._refuse_if_read_only()
        if not isinstance(self._database, Snapshot):
            return collect_garbage(self.home, self._database, ids)
        # A snapshot ages, and its write lock holds back no search.
        with self.home.pause_ownership() as unowned:
            if not unowned:
                raise ConflictError(f"Work has started in {self.home.root}. Run `gc` again.")
            with closing(Snapshot(self.home.database)) as present:
                return collect_garbage(self.home, present, ids)

    def foresee_deletion(self, work: Work) -> Deletion:
        with self._database.read() as db:
            return foresee_deletion(self.home, db, look_up(db, work))

    def archive(self) -> Generator[bytes, None, None]:
        return archive(self.home, self._database)

    def close(self) -> None:
        for process in (self.writer, self.evaluator, self.scorer, self.reporter):
            process.close()
        if self._coordinator:
            self._coordinator.close()
            self._coordinator = None
        self._held.close()

    def _refuse_if_read_only(self) -> None:
        if not is_writable(self.home.database):
            raise ConflictError(
                f"{self.home.root} is read-only, and this needs to write there. "
                "`rewardtune backup` gives a copy to work on."
            )

    def _open_to_read(self) -> Database:
        if is_writable(self.home.database):
            with suppress(DiskFullError):
                return _requeued(Database(self.home.database), self.home.pause_ownership())
        return _requeued(Snapshot(self.home.database), nullcontext(not self.home.has_owner()))

    @property
    def _cluster(self) -> ClusterInfo | None:
        return self._coordinator.supervisor.cluster.info if self._coordinator else None

    def _machines(self) -> list[Machine]:
        if cluster := self._cluster:
            return cluster.machines
        here = Machine(self.settings.cpus or allowed_cpus(), gpus=0)
        return [] if self.settings.ray_address else [here]

    def _workers(self, plan: Plan) -> int:
        slots = self._slots(training_runner(self.home, plan).uses_gpu)
        at_once = [plan.parallel, None if plan.subject.is_submitted() else slots.count]
        return min(filter(None, at_once), default=1)

    def _slots(self, uses_gpu: bool) -> Slots:
        return Slots.divide(self._machines(), self.settings, uses_gpu)


def _requeued(database: Database, asking_if_unowned: AbstractContextManager[bool]) -> Database:
    """Without an owner nothing runs, whatever the last one stored."""
    try:
        with asking_if_unowned as unowned:
            if unowned:
                with database.write() as db:
                    requeue_interrupted(db)
    except DiskFullError:
        database.close()
        raise
    return database
