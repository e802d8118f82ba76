"""A home folder, opened: for reading alone, or with the coordinator that owns it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from search_service.coordinator import Coordinator
from search_service.errors import ConflictError
from search_service.estimate import estimate
from search_service.execution.slots import Slots
from search_service.execution.work import requeue_interrupted
from search_service.home import Home
from search_service.planning import plan_search
from search_service.reader import Reader
from search_service.schemas.analysis import Estimate
from search_service.schemas.assets import Base, Dataset, Resources
from search_service.schemas.requests import SearchRequest
from search_service.settings import Settings
from search_service.store import searches
from search_service.store.database import Database

Role = Literal["reader", "command", "server"]


class Service:
    def __init__(self, settings: Settings, role: Role) -> None:
        self.settings = settings
        self.home = Home.open(settings.home)
        self.token = settings.token or self.home.token()
        self._database = Database(self.home.database)
        self._coordinator = None
        if role != "reader":
            self._coordinator = Coordinator(self.home, self._database, settings, role == "server")
            return
        with self.home.pause_ownership() as unowned:
            if unowned:
                with self._database.write() as db:
                    requeue_interrupted(db)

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
            plan = plan_search(db, request).plan
            return estimate(db, self.home, plan, self._slots(plan.training is not None).count)

    def resources(self) -> Resources:
        cpus, gpus = self._hardware()
        with self.read() as reader:
            running = [reader.with_running(search) for search in searches.active(reader.db)]
            preparing = [*reader.assets(Dataset), *reader.assets(Base)]
        # Blends are quick and report no progress, so one that was handed out counts as at work.
        at_work = sum(
            trial.activity is not None or trial.stage == "blends"
            for search in running
            for trial in search.running
        )
        slots = self._slots(uses_gpu=True)
        busy = min(at_work, slots.count)
        # Importing and pretraining take every core, and one GPU if there is any.
        prepares = any(asset.status == "running" for asset in preparing)
        return Resources(
            cpus=cpus,
            gpus=gpus,
            cpus_in_use=cpus if prepares else busy * slots.cpus_each,
            gpus_in_use=min(gpus or 0, prepares + busy * slots.gpus_each),
        )

    def close(self) -> None:
        if self._coordinator:
            self._coordinator.close()
            self._coordinator = None
        self._database.close()

    def _hardware(self) -> tuple[float, float | None]:
        if self._coordinator and (cluster := self._coordinator.supervisor.cluster.info):
            return cluster.cpus, cluster.gpus
        return self.settings.cpus or os.cpu_count() or 1, None

    def _slots(self, uses_gpu: bool) -> Slots:
        cpus, gpus = self._hardware()
        return Slots.divide(cpus, (gpus or 0) * uses_gpu, self.settings)
