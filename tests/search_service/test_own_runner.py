"""A user's own trainer, in real side processes but without Ray."""

import os
from dataclasses import replace

import pytest

from rewardtune.search_service.errors import WorkerLostError, WorkFailedError
from rewardtune.search_service.tracking.progress import read_progress
from rewardtune.trainer.errors import InputError, TrainingError
from rewardtune.trainer.metrics.names import METRICS
from tests.support.own_trainers import home_beside_trainers, register, run_trial

home = pytest.fixture(home_beside_trainers)
FAILURES = (TrainingError, WorkFailedError)


def test_it_gets_every_weight_and_a_finished_trial_is_adopted(home):
    runner = register(home, "return {'score': seed, 'pid': os.getpid(), **weights}")
    first = run_trial(runner, seed=3)
    assert (first.score, first.value({"cider": 2, "score": -1})) == (3, 1)
    assert {name: first.reported[name] for name in METRICS} == dict.fromkeys(METRICS, 0) | {
        "cider": 2
    }
    assert run_trial(runner, seed=3) == first
    assert len({os.getpid(), first.reported["pid"], run_trial(runner, seed=4).reported["pid"]}) == 3
    with pytest.raises(InputError, match=r"objective: .* no f1"):
        first.value({"f1": 1})


def test_edited_code_never_runs_under_its_old_version(home):
    old = register(home, "return {'score': 1}")
    new = register(home, "return {'score': 2}", "train.version = 2")
    with pytest.raises(WorkFailedError, match="now at version 2, but this search began with 1"):
        run_trial(old)
    assert run_trial(new).score == 2
    assert old.id != new.id


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ("", "attribute version: it must be given"),
        ("train.version = 1; train.rewards = 'cider'", "attribute rewards: .*list"),
        ("train = 1", "not callable"),
        ("import sys; sys.exit(2)", "SystemExit: 2"),
    ],
)
def test_a_trainer_that_cannot_be_loaded_is_refused_with_the_cause(home, attributes, cause):
    with pytest.raises(InputError, match=f"cannot load mine:train.*{cause}"):
        register(home, "pass", attributes)


def test_a_crash_names_the_log_that_holds_its_output(home):
    with pytest.raises(WorkerLostError, match="code 3") as raised:
        run_trial(register(home, "print('last words'); os._exit(3)"))
    (log,) = home.root.glob("logs/trial-*")
    assert str(log) in str(raised.value)
    assert "last words" in log.read_text()


def test_each_trial_works_in_its_own_folder(home):
    runner = register(home, "open('best.pt', 'w').write(str(seed)); return {'score': 1}")
    for seed in (1, 2):
        run_trial(runner, seed)
    folders = [home.model(runner.task((("cider", 2),), seed).key) for seed in (1, 2)]
    assert [(folder / "best.pt").read_text() for folder in folders] == ["1", "2"]


@pytest.mark.parametrize("damaged", ["", '{"seconds": 1, "repor', "\0" * 50])
def test_a_damaged_result_or_progress_counts_as_none(home, damaged):
    runner = register(home, "return {'score': 4}")
    folder = home.model(runner.task((("cider", 2),), 0).key)
    folder.mkdir(parents=True)
    (file := folder / "rewardtune-result.json").write_text(damaged)
    assert read_progress(file) is None
    assert run_trial(runner).score == 4


def test_a_log_keeps_its_start_and_end_within_a_bound(home):
    body = "print('first'); os.system('yes 2>&- | head -c 40000000'); print('last')"
    run_trial(register(home, f"{body}; return dict(score=1)"))
    (log,) = home.root.glob("logs/trial-*")
    assert log.stat().st_size <= 8 * 2**20
    lines = [line for line in log.read_text().splitlines() if line not in ("y", "")]
    assert lines == ["first", "[The middle of this log was dropped.]", "last"]


SEVEN = dict.fromkeys(METRICS, 0.5)


@pytest.mark.parametrize(
    ("returned", "reported"),
    [
        (f"{SEVEN}", SEVEN | {"score": 3.5}),
        (f"{SEVEN} | dict(score=1)", SEVEN | {"score": 1}),
        ("0.5", {"score": 0.5}),
        ("dict(radgraph_f1=0.3)", {"radgraph_f1": 0.3}),
        ("dict(score=1, path='a.pt', losses=[1, 2], kl=float('nan'), n=10**999)", {"score": 1}),
    ],
)
def test_whatever_is_usable_in_a_result_is_kept(home, returned, reported):
    assert run_trial(register(home, f"return {returned}")).reported == reported


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        ("None", "score is no number, but None"),
        ("{}", "returned no metrics"),
        ("dict(score=float('nan'))", "score is nan"),
        (f"{SEVEN} | dict(cider=float('inf'))", "cider is inf"),
    ],
)
def test_an_unusable_result_fails_the_trial_with_the_cause(home, returned, cause):
    with pytest.raises(FAILURES, match=cause):
        run_trial(register(home, f"return {returned}"))


def test_a_nan_is_tried_again_only_for_an_objective_that_needs_it(home):
    runner = register(
        home,
        "open('calls', 'a').write('.')\n"
        "return dict(score=float('nan'), calls=os.path.getsize('calls'))",
    )
    for _ in range(2):
        with pytest.raises(FAILURES, match="score is nan"):
            run_trial(runner)
    assert run_trial(replace(runner, objective={"calls": 1})).reported == {"calls": 2}
