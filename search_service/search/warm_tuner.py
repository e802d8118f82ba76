"""A Tuner that outlives its search, since Tune's actors end with it and take time to start."""

import os
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from rewardtune.search_service.cluster.offline_ray import lean_tune
from rewardtune.search_service.cluster.trainable import JobTrainable
from rewardtune.search_service.cluster.workers import Workers
from rewardtune.search_service.search.run import SearchRun
from rewardtune.search_service.search.searcher import MemoSearcher

# isort: split
from ray import tune


class WarmTuner(tune.Callback):
    """Tune's loop runs in a thread, and is held between two steps while it has nothing to do.

    Left to ask an idle searcher, Tune would look only once a second, and give up in ten minutes.
    The thread and the caller of `run` take turns, so they never touch a search at once.
    """

    def __init__(self, shared_folder: Path) -> None:
        self._searcher = MemoSearcher()
        self._searches: SimpleQueue[tuple[SearchRun, Workers]] = SimpleQueue()
        self._endings: SimpleQueue[BaseException | None] = SimpleQueue()
        threading.Thread(target=self._fit, args=[shared_folder], daemon=True).start()

    def run(self, run: SearchRun, workers: Workers) -> None:
        """Returns when the search has its answer. Once this has raised, the Tuner is gone."""
        self._searches.put((run, workers))
        if error := self._endings.get():
            raise error

    def on_step_end(self, *_: Any, **__: Any) -> None:
        while not self._searcher.wait_for_work():
            self._endings.put(None)
            self._searcher.begin(*self._searches.get())

    def _fit(self, shared_folder: Path) -> None:
        try:
            self._searcher.begin(*self._searches.get())
            self.on_step_end()  # The first step, too, must find work.
            with lean_tune():
                self._tuner(shared_folder).fit()
            raise RuntimeError("Tune ended before the search did.")
        except BaseException as error:
            self._endings.put(error)

    def _tuner(self, shared_folder: Path) -> tune.Tuner:
        return tune.Tuner(
            JobTrainable,
            tune_config=tune.TuneConfig(
                search_alg=self._searcher,
                num_samples=-1,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name=f"tune-{os.getpid()}",
                storage_path=str(shared_folder),
                verbose=0,
                callbacks=[self],
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        )

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its callbacks, as it does its searcher."""
        return {}
