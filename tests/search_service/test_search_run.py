"""Searches against real SQLite, with the test in Ray's place so that it controls the order."""

import random

import pytest

from rewardtune.search_service.errors import WorkFailedError
from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.plans import earlier_observations, plan_search
from rewardtune.search_service.runners.base import Measurement, TrialResult
from rewardtune.search_service.schemas.requests import SearchRequest
from rewardtune.search_service.schemas.searches import Cost, Result
from rewardtune.search_service.search.conclusion import Conclusion
from rewardtune.search_service.search.run import SearchRun
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store import history, searches, tables
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.strategies.base import Observation, Round
from rewardtune.search_service.strategies.grid import Grid
from rewardtune.search_service.strategies.registry import STRATEGIES
from rewardtune.trainer.errors import TrainingError
from tests.support.tables import peaked_table, spelled

# So many that each job is one trial.
SLOTS = 27


class Bench:
    def __init__(self, folder):
        self.home = Home.open(folder)
        self.database = Database(self.home.database)

    def launch(self, strategy, **fields):
        request = SearchRequest(table=peaked_table(), strategy=strategy, **fields)
        with self.database.read() as db:
            plan = plan_search(db, request, Settings())
        return self.start(plan)

    def start(self, plan):
        with self.database.write() as db:
            plan.subject.save(self.home)
            earlier = earlier_observations(db, self.home, plan)
            empty = Result(cost=Cost(grid_size=27), fewest_trials=1, most_trials=27)
            search_id = searches.create(db, None, plan, empty, earlier)
        return SearchRun(self.home, self.database, search_id)

    def halt(self, run):
        with self.database.write() as db:
            searches.halt(db, run.ledger.search_id, "cancelled")

    def again(self, run):
        self.halt(run)
        return SearchRun(self.home, self.database, run.ledger.search_id)

    def asked(self, run):
        with self.database.read() as db:
            return [spelled(t.weights) for t in history.trials_of(db, run.ledger.search_id)]


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def complete(run, workers=1, seed=0, fails=lambda task: False, seconds=None):
    order, jobs = random.Random(seed), []
    while True:
        while len(jobs) < workers and (job := run.next_job(SLOTS)):
            jobs.append(job)
        if not jobs:
            return Conclusion(run, None).draw(run.answer)
        job = jobs.pop(order.randrange(len(jobs)))
        if fails(job.tasks[0]):
            run.fail(job, "The loss is nan.")
        else:
            results = job.runner.run(job.tasks)  # Without its meter, so that any time will do.
            run.finish(job, [TrialResult(seconds or r.seconds, r.validation) for r in results])


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_neither_workers_nor_the_order_of_results_change_a_search(tmp_path, strategy):
    outcomes = []
    for workers in (1, 3, 8):
        bench = Bench(tmp_path / str(workers))
        run = bench.launch(strategy, max_trials=16)
        outcomes.append((complete(run, workers, seed=workers).best.weights, bench.asked(run)))
    assert outcomes[0] == outcomes[1] == outcomes[2]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_search_stopped_after_every_trial_ends_like_an_undisturbed_one(tmp_path, strategy):
    calm, disturbed = Bench(tmp_path / "calm"), Bench(tmp_path / "disturbed")
    reference = calm.launch(strategy, max_trials=12)
    expected = complete(reference)
    run, finished = disturbed.launch(strategy, max_trials=12), []
    while job := run.next_job(SLOTS):
        run.next_job(SLOTS)  # handed out, and lost
        run.finish(job, job())
        finished.append(job.tasks[0].key)
        run = disturbed.again(run)
    result = complete(run)
    assert disturbed.asked(run) == calm.asked(reference)
    assert result.best == expected.best
    assert result.cost.trained == expected.cost.trained == len(finished) == len(set(finished))


def test_a_search_waits_for_anothers_claim_and_then_reuses_it(bench):
    first, second = bench.launch("grid", max_trials=1), bench.launch("greedy", max_trials=1)
    job = first.next_job(SLOTS)
    assert (second.next_job(SLOTS), second.answer) == (None, None)
    first.finish(job, job())
    cost = complete(second).cost
    assert (cost.trained, cost.reused, cost.seconds) == (0, 1, 0)
    assert cost.seconds_alone > 0


@pytest.mark.parametrize("mishap", ["cancelled", "failed"])
def test_a_waiting_search_takes_over_a_claim_that_comes_to_nothing(bench, mishap):
    first, second = bench.launch("grid", max_trials=1), bench.launch("greedy", max_trials=1)
    job = first.next_job(SLOTS)
    assert second.next_job(SLOTS) is None
    bench.halt(first) if mishap == "cancelled" else first.fail(job, "Out of memory.")
    assert complete(second).cost.trained == 1


def test_failures_are_reported_and_are_not_memo_hits(bench):
    result = complete(bench.launch("grid"), fails=lambda task: spelled(task.weights) == "112")
    assert (spelled(result.best.weights), result.cost.failed) == ("212", 1)
    assert "1 of the trials failed" in result.notes[0]
    assert not result.exhaustive
    later = complete(bench.launch("grid"))
    assert (spelled(later.best.weights), later.cost.trained, later.cost.reused) == ("112", 1, 26)


def test_a_search_whose_trials_all_fail_stops_early_with_the_cause(bench):
    run = bench.launch("grid")
    with pytest.raises(WorkFailedError, match=r"first 4 trials all failed\. The loss is nan"):
        complete(run, fails=lambda task: True)


@pytest.mark.parametrize("score", [float("nan"), float("inf")])
def test_a_score_that_is_not_finite_is_a_failure(score):
    with pytest.raises(TrainingError, match="the score is"):
        Measurement(score, None, 0)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(("budget", "trained"), [(0.001, 1), (25, 3), (30, 3), (55, 6)])
def test_a_time_budget_starts_no_trial_once_it_is_spent(bench, strategy, budget, trained):
    result = complete(bench.launch(strategy, max_seconds=budget), seconds=10)
    assert (result.cost.trained, result.cost.seconds) == (trained, 10 * trained)


def test_guided_learns_from_the_memo_unless_it_is_cold(bench):
    alone = bench.launch("guided", max_trials=4)
    complete(alone)
    complete(bench.launch("grid"))
    cold = bench.launch("guided", max_trials=4, cold=True)
    complete(cold)
    assert bench.asked(cold) == bench.asked(alone)
    result = complete(bench.launch("guided", max_trials=4))
    assert (spelled(result.best.weights), result.cost.trained) == ("112", 0)


def test_failures_that_end_first_do_not_stop_a_search(bench):
    run = bench.launch("grid")
    jobs = [run.next_job(SLOTS) for _ in range(8)]
    for job in jobs[4:]:
        run.fail(job, "The loss is nan.")
    for job in [run.next_job(SLOTS), *jobs[:4]]:
        run.finish(job, job())
    assert complete(run).cost.failed == 4


def test_a_retry_fills_its_gap_even_when_the_time_is_spent(bench):
    run = bench.launch("greedy", max_seconds=50)
    first = complete(run, seconds=10, fails=lambda task: spelled(task.weights) == "211")
    assert (first.cost.failed, first.cost.trained) == (1, 5)
    with bench.database.write() as db:
        history.forget_failures(db, run.ledger.search_id)
    second = complete(bench.again(run), seconds=10)
    assert (second.cost.failed, second.cost.trained, second.best) == (0, 6, first.best)


def test_memo_hits_further_on_do_not_stretch_a_time_budget(bench):
    complete(bench.launch("greedy"))
    cost = complete(bench.launch("grid", max_seconds=15), seconds=10).cost
    assert (cost.trained, cost.reused) == (2, 9)


def test_quick_trials_share_a_job_only_while_every_worker_can_have_one(bench):
    run = bench.launch("grid")
    sizes = [len(job.tasks) for job in iter(lambda: run.next_job(slots=2), None)]
    assert sizes == [6, 6, 6, 6, 3]


def test_earlier_trials_come_with_their_metrics_and_those_of_format_1_without(bench):
    best = complete(bench.launch("grid", max_trials=1)).best
    search_id = bench.launch("guided").ledger.search_id
    with bench.database.write() as db:
        (now,) = searches.earlier_observations(db, search_id)
        stored = {"weights": best.weights, "score": best.score, "collapsed": False}
        db.execute(tables.searches.update().values(earlier=[stored]))
        (then,) = searches.earlier_observations(db, search_id)
    assert now == Observation(**stored, metrics={"score": best.score}, seed=0)
    assert then == Observation(**stored)


def test_a_strategy_hears_every_metric_of_its_trials(bench, monkeypatch):
    heard, reported = [], {"score": 1.5, "findings_f1": 0.25}

    def rounds(strategy):
        heard.extend((yield Round("One", [strategy.space.start])))

    monkeypatch.setattr(Grid, "rounds", rounds)
    run = bench.launch("grid")
    run.finish(run.next_job(SLOTS), [TrialResult(1, Measurement(1.5, None, 0, reported))])
    run.advance()
    assert [observation.metrics for observation in heard] == [reported]
