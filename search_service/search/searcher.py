"""One Ray Tune searcher for every strategy."""

import os
import pickle
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rewardtune.search_service.cluster.jobs import Job
from rewardtune.search_service.cluster.offline_ray import keeping_idle_actors
from rewardtune.search_service.cluster.trainable import JobTrainable
from rewardtune.search_service.cluster.workers import Workers
from rewardtune.search_service.errors import WorkerLostError, WorkFailedError
from rewardtune.search_service.runners.blend import BlendRunner
from rewardtune.search_service.search.restoration import restore
from rewardtune.search_service.search.run import SearchRun

# isort: split
from ray import tune

SECONDS_BETWEEN_LOOKS = 0.1


class MemoSearcher(tune.search.Searcher):
    """Suggests what the strategy wants and the memo lacks, whenever there is a slot for it."""

    def __init__(self, searches: Iterator[tuple[SearchRun, Workers]]) -> None:
        super().__init__()
        self._searches = searches
        self._run, self._workers = next(searches)
        self._jobs: dict[str, Job] = {}
        self._most_actors = self._actors_lost_in_a_row = 0

    def suggest(self, trial_id: str) -> Any:
        while (job := self._next_job()) is None:
            if self._jobs:
                return None
            if self._run.answer is not None:
                self._run, self._workers = next(self._searches)
            else:
                # Another search is training all that is wanted, or no machine has joined yet.
                # Told None with nothing of its own running, Tune would give up in ten minutes.
                time.sleep(SECONDS_BETWEEN_LOOKS)
        if isinstance(job.runner, BlendRunner):
            restore(self._run, self._workers.call, job.runner.experts.values())
        self._jobs[trial_id] = job
        self._most_actors = max(self._most_actors, len(self._jobs))
        return {"call": self._workers.prepare(self._run.metered(job), job.key)}

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        job = self._jobs.pop(trial_id)
        if error or result is None:
            self._lose_actor(job)
            return
        self._actors_lost_in_a_row = 0
        if isinstance(reply := result["reply"], WorkerLostError):
            self._run.lose(job, reply, self._workers.settings.retries)
        elif isinstance(reply, WorkFailedError):
            self._run.fail(job, str(reply))
        else:
            self._run.finish(job, pickle.loads(reply))

    def _next_job(self) -> Job | None:
        self._run.advance()
        slots = self._workers.slots.count
        return self._run.next_job(slots) if len(self._jobs) < slots else None

    def _lose_actor(self, job: Job) -> None:
        """No fault of the trial's, which may meet every idle actor of a lost machine in turn."""
        self._actors_lost_in_a_row += 1
        if self._actors_lost_in_a_row > self._most_actors + self._workers.settings.retries:
            raise RuntimeError("Tune's actors keep dying.")
        self._run.hand_out_again(job, "Tune's actor died.")

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its searcher in order to resume it. A search resumes from the store."""
        return {}

    def save(self, checkpoint_path: str) -> None:
        pass


def run_under_tune(searches: Iterator[tuple[SearchRun, Workers]], shared_folder: Path) -> None:
    """Brings one search after another to its answer, with the same warm actors."""
    tuner = tune.Tuner(
        JobTrainable,
        tune_config=tune.TuneConfig(
            search_alg=MemoSearcher(searches),
            num_samples=-1,
            reuse_actors=True,
            trial_dirname_creator=lambda trial: trial.trial_id,
        ),
        run_config=tune.RunConfig(
            name=f"tune-{os.getpid()}",
            storage_path=str(shared_folder),
            verbose=0,
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
        ),
    )
    with keeping_idle_actors():
        tuner.fit()
