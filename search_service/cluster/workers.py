"""A cluster's workers, as one search sees them."""

import itertools
import math
import pickle
import time
from collections.abc import Callable
from typing import TypeVar

from rewardtune.search_service.cluster.calls import Call
from rewardtune.search_service.cluster.jobs import Errand
from rewardtune.search_service.cluster.offline_ray import Node, machines
from rewardtune.search_service.cluster.slots import Slots
from rewardtune.search_service.errors import WorkerLostError
from rewardtune.search_service.home import Home
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.tracking.events import log_event

T = TypeVar("T")
SECONDS_BETWEEN_COUNTS = 1


class Workers:
    def __init__(
        self,
        node: Node,
        home: Home,
        settings: Settings,
        search_id: str,
        uses_gpu: bool,
        uses_our_torch: bool = True,
    ) -> None:
        self.settings, self._uses_our_torch = settings, uses_our_torch
        self._node, self._home, self._search_id, self._uses_gpu = node, home, search_id, uses_gpu
        self._slots, self._counted = Slots(0, 0, 0), -math.inf

    @property
    def slots(self) -> Slots:
        """Counted afresh, since machines join and leave."""
        if time.monotonic() - self._counted >= SECONDS_BETWEEN_COUNTS:
            self._slots = Slots.divide(machines(self._node), self.settings, self._uses_gpu)
            self._counted = time.monotonic()
        return self._slots

    def prepare(self, work: Callable[[], object], key: str) -> Call:
        # What a trial asks of a machine depends on the machines that there are.
        while not (slots := self.slots).count:
            time.sleep(SECONDS_BETWEEN_COUNTS)
        errand = Errand(self._home, key, work, self._uses_our_torch)
        return Call(pickle.dumps(errand), errand.progress_file, self.settings.hang_seconds, slots)

    def call(self, work: Callable[[], T], key: str) -> T:
        attempts = itertools.count(1)
        while True:
            try:
                result: T = pickle.loads(self.prepare(work, key).make())
                return result
            except WorkerLostError as loss:
                log_event("worker lost", search=self._search_id, key=key, cause=str(loss))
                if (attempt := next(attempts)) > self.settings.retries:
                    raise loss.after(attempt) from None
