"""The process that drives one search at a time. Two Tune runs at once would mix up their trials.

Ray's workers and Tune's actors belong to their driver, which keeps them warm for its next search.
"""

import gc
import logging
import os
import sys
from collections.abc import Callable
from functools import cached_property, partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from rewardtune.search_service.cluster import gpu
from rewardtune.search_service.cluster.templates import Pool, worker_pool
from rewardtune.search_service.errors import EXPLAINED, describe_failure
from rewardtune.search_service.home import Home
from rewardtune.search_service.preview.guidance import make_table_meanwhile
from rewardtune.search_service.processes.child import link_to_parent, when_parent_ends
from rewardtune.search_service.search.conclusion import Conclusion
from rewardtune.search_service.search.ledger import charge_interrupted
from rewardtune.search_service.search.messages import Assignment, Crashed, Done, NeedCluster
from rewardtune.search_service.search.run import SearchRun
from rewardtune.search_service.search.slurm_jobs import SlurmJobs
from rewardtune.search_service.store import searches
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.tracking.events import EventFile

if TYPE_CHECKING:
    from rewardtune.search_service.cluster.offline_ray import Node
    from rewardtune.search_service.cluster.workers import Workers
    from rewardtune.search_service.search.warm_tuner import WarmTuner

T = TypeVar("T")


class Driver:
    """Touches Ray only when something must be run, so a memoised search ends at once."""

    def __init__(self, home: Home, coordinator: Connection) -> None:
        self._home, self._coordinator = home, coordinator
        self._database = Database(home.database)
        self._assignment: Assignment
        self._node: Node | None = None

    def serve(self) -> None:
        """Returns when a search fails. Ending the process then ends the trials left running."""
        while True:
            self._assignment = self._coordinator.recv()
            try:
                self._search()
            except Exception as error:
                logging.getLogger(__name__).exception("The search stopped.")
                self._give_up(self._assignment.search_id, error)
                return
            self._coordinator.send(Done())

    def _search(self) -> None:
        _print_into(self._assignment.log)
        search_id = self._assignment.search_id
        run = SearchRun(self._home, self._database, search_id)
        make_table_meanwhile(self._home, run.plan)
        conclusion = Conclusion(run, partial(self._on_a_worker, run))
        conclusion.set_baselines()
        run.advance()
        if run.answer is None and run.plan.subject.is_submitted():
            SlurmJobs(run, self._assignment.settings.retries).run()
        elif run.answer is None:
            workers = self._workers(run)  # Connects to Ray, which must come before Tune.
            self._tuner.run(run, workers)
        assert run.answer is not None
        conclusion.finish(run.answer)

    def _give_up(self, search_id: str, error: BaseException) -> None:
        # Tune wraps some of what its searcher raises.
        while not isinstance(error, EXPLAINED) and (inner := error.__cause__ or error.__context__):
            error = inner
        cause = describe_failure(error)
        if not isinstance(error, EXPLAINED):
            self._coordinator.send(Crashed(cause))
            return
        with self._database.write() as db:
            charge_interrupted(db, self._home, search_id)
            searches.halt(db, search_id, "failed", cause)

    def _on_a_worker(self, run: SearchRun, work: Callable[[], T], key: str) -> T:
        return self._workers(run).call(work, key)

    def _workers(self, run: SearchRun) -> "Workers":
        search_id, settings = self._assignment.search_id, self._assignment.settings
        imports = type(run.trainer).__module__, *run.trainer.slow_imports
        on_a_gpu = run.trainer.uses_gpu and settings.gpus_per_trial > 0 and gpu.has_a_driver()
        expected = worker_pool(settings.cpus_per_trial, imports, on_a_gpu)
        self._node = self._node or self._connect(expected)
        from rewardtune.search_service.cluster.workers import Workers

        uses = run.trainer.uses_gpu, run.trainer.uses_our_torch
        return Workers(self._node, self._home, settings, search_id, *uses, imports)

    @cached_property
    def _tuner(self) -> "WarmTuner":
        from rewardtune.search_service.search.warm_tuner import WarmTuner

        return WarmTuner(self._home.scratch)

    def _connect(self, expected: Pool) -> "Node":
        # Asked for first, so that Ray starts while it and Tune are being imported here.
        self._coordinator.send(NeedCluster(expected))
        import rewardtune.search_service.search.warm_tuner  # noqa: F401
        from rewardtune.search_service.cluster.offline_ray import connect

        cluster = self._coordinator.recv()
        return connect(cluster.address, cluster.folder)


def _print_into(log: Path) -> None:
    with log.open("ab") as file:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            os.dup2(file.fileno(), stream.fileno())


def main(root: str) -> None:
    gc.set_threshold(100_000)  # Imports and trials make many objects and little garbage.
    when_parent_ends(lambda: os._exit(1))
    home = Home(Path(root))
    EventFile(home.events)
    Driver(home, link_to_parent()).serve()
    os._exit(1)  # An orderly exit would wait for a Ray that may be dead.


if __name__ == "__main__":
    main(*sys.argv[1:])
