"""The process that drives one search. Two Tune runs in one process would mix up their trials."""

import os
import sys
import traceback
from collections.abc import Callable
from functools import cached_property
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from search_service.errors import describe_failure
from search_service.execution.child import link_to_parent, when_parent_ends
from search_service.execution.conclusion import Conclusion
from search_service.execution.messages import ClusterGrant, NeedCluster
from search_service.execution.search_run import SearchRun
from search_service.home import Home
from search_service.store import searches
from search_service.store.database import Database

if TYPE_CHECKING:
    from search_service.execution.workers import Workers

T = TypeVar("T")


class Driver:
    """Touches Ray only when something must be run, so a memoised search ends at once."""

    def __init__(self, run: SearchRun, coordinator: Connection) -> None:
        self._run, self._coordinator = run, coordinator

    def drive(self) -> None:
        run = self._run
        conclusion = Conclusion(run, self._on_a_worker)
        conclusion.set_baselines()
        run.advance()
        if run.answer is None:
            self._tune()
        assert run.answer is not None
        result = conclusion.draw(run.answer)
        with run.database.write() as db:
            searches.save_result(db, run.ledger.search_id, result)
            searches.halt(db, run.ledger.search_id, "finished")

    def _tune(self) -> None:
        workers, folder = self._cluster
        from search_service.execution.tuning import run_under_tune

        run_under_tune(self._run, workers, folder)

    def _on_a_worker(self, work: Callable[[], T]) -> T:
        return self._cluster[0].call(work)

    @cached_property
    def _cluster(self) -> tuple["Workers", Path]:
        # Asked for first, so that Ray starts while it is being imported here.
        self._coordinator.send(NeedCluster(self._run.trainer.uses_gpu))
        from search_service.execution.offline_ray import connect
        from search_service.execution.workers import Workers

        grant: ClusterGrant = self._coordinator.recv()
        connect(grant.address)
        return Workers(grant.slots), grant.folder / "tune"


def main(root: str, search_id: str) -> None:
    when_parent_ends(lambda: os._exit(1))
    home = Home(Path(root))
    database = Database(home.database)
    try:
        Driver(SearchRun(home, database, search_id), link_to_parent()).drive()
    except Exception as error:
        traceback.print_exc()
        with database.write() as db:
            searches.halt(db, search_id, "failed", describe_failure(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
