"""Plays a search's stages against the memo, and hands out the trials that the memo lacks."""

import math
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import cached_property

from sqlalchemy import Connection

from rewardtune.search_service.errors import ConflictError
from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.base import Runner, Task, TrialResult
from rewardtune.search_service.schemas.plans import blend_runner, space_of, training_runner
from rewardtune.search_service.schemas.searches import ACTIVE, Candidate, Trial
from rewardtune.search_service.search.context import Context
from rewardtune.search_service.search.first_trials import FirstTrials
from rewardtune.search_service.search.job import Job
from rewardtune.search_service.search.ledger import Ledger, as_observation, charge_interrupted
from rewardtune.search_service.search.recall import context_of
from rewardtune.search_service.search.round_log import RoundLog
from rewardtune.search_service.search.stages import Answer, run_stages
from rewardtune.search_service.search.steps import Replies, Step, against_limits
from rewardtune.search_service.store import memo, searches
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.strategies.base import Round, Stage, Strategy
from rewardtune.search_service.strategies.values import Combination, Params, Weights
from rewardtune.search_service.tracking.events import log_event
from rewardtune.search_service.tracking.meters import Meter
from rewardtune.trainer.errors import InputError


class SearchRun:
    """Starts from the beginning every time: what an earlier run finished is replayed at no cost."""

    def __init__(
        self, home: Home, database: Database, search_id: str, ledger: Ledger | None = None
    ) -> None:
        """`ledger` is the search's, if the caller has just loaded it."""
        with database.write() as db:
            charge_interrupted(db, home, search_id)
            search = searches.get(db, search_id)
            if search.outdated:
                raise ConflictError(search.outdated)
            self.ledger = ledger or Ledger(db, search)
            self._rounds = RoundLog(db, search_id)
        self.home, self.database, self.plan = home, database, search.plan
        self.trainer = self._runner = training_runner(home, self.plan)
        self._first_trials = FirstTrials(database, self.trainer, self.ledger)
        self.answer: Answer | None = None
        self._space = space_of(self.plan)
        self._strategy: Strategy | None = None
        self._stage: Stage | None = None
        """Of the present round."""
        self._asked: list[tuple[Trial, Weights]] = []
        """The present round's trial for each of its candidates, and the weights as asked."""
        self._wanted: dict[str, Task] = {}
        """Of the present round: neither settled nor handed out."""
        self._trains: set[str] = set()
        self._jobs_out = self._round_size = 0
        self._interrupted: deque[Job] = deque()
        """Jobs that count as out, and keep their claims, but need another worker."""

    def advance(self) -> None:
        """Go on through every round that needs no more work."""
        try:
            while self.answer is None and not self._wanted and not self._jobs_out:
                self._give_up_if_nothing_works()
                self._open(self._next_round())
        except StopIteration as stop:
            self.answer = stop.value
        finally:
            if self._rounds.unsaved:
                self._save_round([])

    def next_job(self, slots: int) -> Job | None:
        """None when there is an answer, or when all that is wanted is running, here or not."""
        if self._interrupted:
            return self._interrupted.popleft()
        while True:
            self.advance()
            if not self._wanted or (self._jobs_out and self._first_trials.run_alone):
                return None
            self._give_up_if_nothing_works()
            with self.database.write() as db:
                tasks = self._take_tasks(db, self._job_size(slots))
            if tasks:
                self._jobs_out += 1
                job = self.job(self._runner, tasks)
                job.runner.open_job(tasks)
                self._log("trial started", job)
                return job
            if self._wanted:
                return None

    def one_more(self) -> Trial | None:
        """Beyond the present round, for a user who can run more trials than it holds."""
        if self.answer or not (self._strategy and self._stage == "search"):
            return None
        while len(trials := self.ledger.of_stage("search")) < (self.plan.max_trials or math.inf):
            told = (as_observation(t) for t in trials if t.status in ("finished", "failed"))
            pending = [trial.combination for trial in trials if trial.status in ACTIVE]
            combination = self._strategy.one_more(against_limits(told, self.ledger.goal), pending)
            if combination is None:
                break
            trial, task = self._enter(*self._space.split(combination), self.plan.seed, "search")
            self._wanted[task.key] = task
            with self.database.write() as db:
                self.ledger.save(db, self._reuse(db))
            if trial.status == "queued":
                return trial
        return None

    def task_for(self, combination: Combination, seed: int) -> Task:
        return self.trainer.task_for(self._space, combination, seed)

    def job(self, runner: Runner, tasks: Sequence[Task]) -> Job:
        return Job(runner, tasks, Meter.of(self.home, self.ledger.search_id, tasks[0].key))

    def charge(self, job: Job) -> None:
        """Pay for the job's last attempt, whatever became of it."""
        if reading := job.meter.take():
            trials = [self.ledger.trials[task.key] for task in job.tasks]
            for trial in trials:
                self.ledger.charge(trial, reading.seconds / len(trials))
            with self.database.write() as db:
                self.ledger.save(db, trials)

    def finish(self, job: Job, results: Sequence[TrialResult]) -> None:
        trials, reading = self._take_back(job), job.meter.take()
        with self.database.write() as db:
            memo.finish(db, job.runner, {t.key: r for t, r in zip(trials, results, strict=True)})
            for trial, result in zip(trials, results, strict=True):
                trained = trial.key in self._trains
                # A result's time may include earlier attempts, which have been paid for.
                seconds = trained * result.seconds + result.validation.seconds
                paid = min(seconds, reading.seconds) if reading else seconds
                self.ledger.settle(trial, result, trained, paid)
            self.ledger.save(db, trials)
        job.runner.close_job(job.tasks)
        self._log("trial finished", job)

    def hand_out_again(self, job: Job, cause: str) -> None:
        self.charge(job)
        self.home.progress(job.key).unlink(missing_ok=True)
        job.runner.open_job(job.tasks)
        self._interrupted.append(job)
        self._log("trial interrupted", job, cause)

    def fail(self, job: Job, cause: str) -> None:
        self.charge(job)
        trials = self._take_back(job)
        for trial in trials:
            self.ledger.fail(trial, cause)
        with self.database.write() as db:
            memo.release(db, self.ledger.search_id, [trial.key for trial in trials])
            self.ledger.save(db, trials)
        job.runner.close_job(job.tasks)
        self._log("trial failed", job, cause)
        # If changed code was the cause, it would fail every other trial too.
        with suppress(InputError):
            self.plan.subject.refuse_changed_code(self.home)

    @cached_property
    def context(self) -> Context:
        """Not before the first round, since the base is measured after the search is loaded."""
        return context_of(self.home, self.database, self.plan, self.ledger)

    @cached_property
    def _stages(self) -> Generator[Step, Replies, Answer]:
        return run_stages(self.plan, self.context)

    def _adopt(self, strategy: Strategy) -> None:
        self._strategy = strategy
        if strategy.goal.limits:
            with self.database.write() as db:
                self.ledger.set_limits(db, strategy.goal)

    def _next_round(self) -> Round:
        step = self._stages.send(self._replies()) if self._stage else next(self._stages)
        while not isinstance(step, Round):
            if isinstance(step, Strategy):
                self._adopt(step)
            else:
                self._rounds.decide(step.text, *self._space.split(step.chosen))
            step = self._stages.send([])
        return step

    def _enter(
        self, weights: Weights, params: Params, seed: int, stage: Stage
    ) -> tuple[Trial, Task]:
        task = self._runner.task(self._space.weights_identity(weights), seed, params)
        return self.ledger.enter(task.key, weights, params, seed, stage), task

    def _log(self, event: str, job: Job, cause: str | None = None) -> None:
        for trial in (self.ledger.trials[task.key] for task in job.tasks):
            ids = {"search": self.ledger.search_id, "trial": trial.number, "key": trial.key}
            log_event(event, **ids, weights=trial.weights, score=trial.score, cause=cause)

    def _take_back(self, job: Job) -> list[Trial]:
        self._jobs_out -= 1
        return [self.ledger.trials[task.key] for task in job.tasks]

    def _open(self, asked: Round) -> None:
        self._stage = stage = asked.stage
        self._runner = blend_runner(self.home, self.plan) if stage == "blends" else self.trainer
        self._asked, candidates = [], []
        for combination, seed in asked.trials(self.plan.seed):
            weights, params = self._space.split(combination)
            trial, task = self._enter(weights, params, seed, stage)
            self._asked.append((trial, weights))
            candidates.append(Candidate(weights=weights, params=params, trial=trial.number))
            if trial.status == "skipped":
                trial.status = "queued"
            if trial.status in ACTIVE:
                self._wanted[task.key] = task
        self._rounds.open(asked, candidates)
        if changed := [t for t, _ in self._asked if t.key in self._wanted or stage == "finalists"]:
            self._save_round(changed)
        self._round_size = len(self._wanted)

    def _save_round(self, changed: Sequence[Trial]) -> None:
        with self.database.write() as db:
            if changed:
                self._reuse(db)
            self.ledger.save(db, changed)
            self._rounds.save(db)

    def _reuse(self, db: Connection) -> list[Trial]:
        """Settle the wanted trials that the memo has by now."""
        found = memo.look_up(db, self._runner, list(self._wanted))
        for key, result in found.items():
            self.ledger.settle(self.ledger.trials[key], result, trained=False)
            del self._wanted[key]
        return [self.ledger.trials[key] for key in found]

    def _job_size(self, slots: int) -> int:
        """Two jobs or more for each worker, so that none idles long while another has a batch."""
        return max(1, min(self._runner.tasks_per_job, self._round_size // (2 * slots)))

    def _take_tasks(self, db: Connection, most: int) -> list[Task]:
        tasks: list[Task] = []
        changed = self._reuse(db)
        last_affordable = self.ledger.last_affordable(self._stage, self.plan.max_seconds)
        for key, task in list(self._wanted.items()):
            if len(tasks) == most:
                break
            trial = self.ledger.trials[key]
            if trial.number > last_affordable:
                trial.status = "skipped"
            else:
                if memo.claim(db, self._runner, task, self.ledger.search_id):
                    self._trains.add(key)
                    # An attempt that was killed leaves its last progress behind.
                    self.home.progress(key).unlink(missing_ok=True)
                elif not memo.is_finished(db, key):
                    continue  # Another search is training it.
                elif self.trainer.lacks_checkpoint(key):
                    self._trains.add(key)
                # A finished trial comes here only if it lacks this search's kind of evaluation.
                trial.status = "running"
                tasks.append(task)
            del self._wanted[key]
            changed.append(trial)
        if changed:
            self.ledger.save(db, changed)
        return tasks

    def _replies(self) -> Replies:
        return [
            None if trial.status == "skipped" else as_observation(trial, weights)
            for trial, weights in self._asked
        ]

    def _give_up_if_nothing_works(self) -> None:
        # An external search's user sees each failure, and may be about to tell a result instead.
        if not self.plan.subject.is_external:
            self._first_trials.give_up_if_all_failed()
