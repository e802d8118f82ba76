"""One Ray Tune searcher for every strategy, and the light trainable that its trials run."""

import logging
import time
from pathlib import Path
from typing import Any

from search_service.errors import WorkFailedError
from search_service.execution.offline_ray import keeping_idle_actors, tune
from search_service.execution.search_run import Job, SearchRun
from search_service.execution.workers import Workers

SECONDS_BETWEEN_LOOKS = 0.1


class MemoSearcher(tune.search.Searcher):
    """Suggests what the strategy wants and the memo lacks."""

    def __init__(self, run: SearchRun, workers: Workers) -> None:
        super().__init__()
        self._run, self._workers = run, workers
        self._jobs: dict[str, Job] = {}

    def suggest(self, trial_id: str) -> Any:
        while (job := self._run.next_job()) is None:
            if self._run.answer is not None:
                return self.FINISHED
            if not self._run.is_idle:
                return None
            # Another search is training all that is wanted. Told None with nothing of its own
            # running, Tune would look only once a second, and this search holds no worker.
            time.sleep(SECONDS_BETWEEN_LOOKS)
        self._jobs[trial_id] = job
        return {"job": job, "workers": self._workers}

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        job = self._jobs.pop(trial_id)
        if error or result is None:
            self._run.fail(job, "Ray lost the trial before it reported.")
        elif "cause" in result:
            self._run.fail(job, result["cause"])
        else:
            self._run.finish(job, result["outcomes"])

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its searcher in order to resume it. A search resumes from the store."""
        return {}

    def save(self, checkpoint_path: str) -> None:
        pass


class JobTrainable(tune.Trainable):
    """Waits for a worker to run its job.

    An actor keeps its resources while it lives, and would keep them from a search that its own is
    waiting for. So cores and GPUs belong to Ray's task workers, not to these actors.
    """

    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> tune.PlacementGroupFactory:
        # Tune refuses an actor that asks for nothing at all.
        return tune.PlacementGroupFactory([{"memory": 2**20}])

    def step(self) -> dict[str, Any]:
        try:
            return {"done": True, "outcomes": self.config["workers"].call(self.config["job"])}
        except WorkFailedError as failure:
            # Raised, it would reach the searcher without its cause.
            return {"done": True, "cause": str(failure)}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True


def run_under_tune(run: SearchRun, workers: Workers, folder: Path) -> None:
    # It would warn of every trial that Tune's own record, which is switched off, is missing.
    logging.getLogger("ray.tune.analysis").setLevel(logging.ERROR)
    tuner = tune.Tuner(
        JobTrainable,
        tune_config=tune.TuneConfig(
            search_alg=MemoSearcher(run, workers),
            num_samples=-1,
            max_concurrent_trials=workers.slots.count,
            reuse_actors=True,
            trial_dirname_creator=lambda trial: trial.trial_id,
        ),
        run_config=tune.RunConfig(
            name=run.ledger.search_id,
            storage_path=str(folder),
            verbose=0,
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
        ),
    )
    with keeping_idle_actors():
        tuner.fit()
