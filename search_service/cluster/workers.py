"""A cluster's workers, as one search sees them."""

import math
import pickle
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar, cast

from rewardtune.search_service.cluster.attempt import Attempt, Reply
from rewardtune.search_service.cluster.offline_ray import Node, machines
from rewardtune.search_service.cluster.on_worker import perform
from rewardtune.search_service.cluster.slots import Slots
from rewardtune.search_service.errors import WorkerLostError, WorkFailedError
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
        imports: Sequence[str] = (),
    ) -> None:
        self.settings, self._uses_our_torch, self._imports = settings, uses_our_torch, imports
        self._node, self._home, self._search_id, self._uses_gpu = node, home, search_id, uses_gpu
        self._slots, self._counted = Slots(0, 0, 0), -math.inf
        self._losses: dict[str, int] = {}

    @property
    def slots(self) -> Slots:
        """Counted afresh, since machines join and leave."""
        if time.monotonic() - self._counted >= SECONDS_BETWEEN_COUNTS:
            self._slots = Slots.divide(machines(self._node), self.settings, self._uses_gpu)
            self._counted = time.monotonic()
        return self._slots

    def prepare(self, work: Callable[[], object], key: str) -> Attempt:
        """`key` is that of the model worked on."""
        # What a trial asks of a machine depends on the machines that there are.
        while not (slots := self.slots).count:
            time.sleep(SECONDS_BETWEEN_COUNTS)
        progress = self._home.progress(key)
        on_the_worker = partial(perform, work, self._home, progress, self._uses_our_torch)
        pickled, hang_seconds = pickle.dumps(on_the_worker), self.settings.hang_seconds
        return Attempt(pickled, progress, hang_seconds, slots, self._imports)

    def receive(self, reply: Reply, key: str) -> Any:
        """What the work returned. A `WorkerLostError` asks for another attempt, and no other does.

        All work is retried by this rule, whether Tune's actor made the attempt or `call` did.
        """
        attempts = self._losses.pop(key, 0) + 1
        if isinstance(reply, WorkerLostError):
            if attempts > self.settings.retries:
                raise reply.after(attempts)
            self._losses[key] = attempts
        if isinstance(reply, WorkFailedError):
            raise reply
        return pickle.loads(reply)

    def call(self, work: Callable[[], T], key: str) -> T:
        """Waits for work that is no trial of Tune's, such as the winner's test."""
        while True:
            try:
                return cast(T, self.receive(self.prepare(work, key).make(), key))
            except WorkerLostError as loss:
                log_event("worker lost", search=self._search_id, key=key, cause=str(loss))
