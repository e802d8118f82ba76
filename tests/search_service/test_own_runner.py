"""A user's own trainer, in real side processes but without Ray."""

import os
import signal
import subprocess
import sys
import textwrap

import psutil
import pytest

from search_service.errors import WorkerLostError, WorkFailedError
from search_service.home import Home
from search_service.runners.own import OwnRunner, as_metrics, describe_trainer
from tests.support.server import until
from trainer.errors import InputError, TrainingError
from trainer.metrics.names import METRICS


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return Home.open(tmp_path / "home")


def register(home, body, attributes="train.version = 1"):
    code = f"def train(weights, seed):\n{textwrap.indent(body, '    ')}\n{attributes}\n"
    (home.root.parent / "mine.py").write_text(f"import os, subprocess, time\n{code}")
    return OwnRunner(home, describe_trainer(home, {"mine": "mine:train"}, "mine"))


def run(runner, seed=0):
    (outcome,) = runner.run([runner.task((("cider", 2),), seed)])
    return outcome.validation


def test_it_gets_every_weight_and_a_finished_trial_is_adopted(home):
    runner = register(home, "return {'score': seed, 'pid': os.getpid(), **weights}")
    first = run(runner, seed=3)
    assert (first.score, first.value({"cider": 2, "score": -1})) == (3, 1)
    assert {name: first.reported[name] for name in METRICS} == dict.fromkeys(METRICS, 0) | {
        "cider": 2
    }
    assert run(runner, seed=3) == first
    assert len({os.getpid(), first.reported["pid"], run(runner, seed=4).reported["pid"]}) == 3
    with pytest.raises(InputError, match=r"objective: .* no f1"):
        first.value({"f1": 1})


def test_edited_code_never_runs_under_its_old_version(home):
    old = register(home, "return {'score': 1}")
    new = register(home, "return {'score': 2}", "train.version = 2")
    with pytest.raises(WorkFailedError, match="now at version 2, but this search began with 1"):
        run(old)
    assert run(new).score == 2
    assert old.id != new.id


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ("", "attribute version: Field required"),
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
        run(register(home, "print('last words'); os._exit(3)"))
    (log,) = home.root.glob("logs/trial-*")
    assert str(log) in str(raised.value)
    assert "last words" in log.read_text()


def test_a_trainer_and_what_it_started_end_with_their_worker(home):
    register(home, "subprocess.run(['sleep', '1000'])")
    worker = (
        "import sys, pathlib; from search_service.runners.own import *\n"
        "home = Home(pathlib.Path(sys.argv[1]))\n"
        "runner = OwnRunner(home, describe_trainer(home, {'mine': 'mine:train'}, 'mine'))\n"
        "runner.run([runner.task((), 0)])"
    )
    with subprocess.Popen([sys.executable, "-c", worker, home.root]) as process:
        try:
            until(lambda: list(home.root.glob("logs/trial-*")))
            started = until(
                lambda: len(found := psutil.Process(process.pid).children(True)) == 2 and found
            )
        finally:
            process.send_signal(signal.SIGKILL)

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(has_ended, started)))


def test_the_score_is_the_sum_of_the_seven_unless_it_is_given():
    seven = dict.fromkeys(METRICS, 0.5)
    assert as_metrics(seven | {"f1": 9, "collapsed": True})["score"] == 3.5
    assert as_metrics(seven | {"score": 1})["score"] == 1


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (0.5, "metrics by name, not 0.5"),
        ({"bleu4": 1}, "lacks bleu1, bleu2, bleu3, cider"),
        ({"score": float("nan")}, "score is nan"),
        ({"score": 1, "loss": [1, 2]}, "loss is no number"),
    ],
)
def test_an_unusable_result_fails_the_trial_with_the_cause(returned, cause):
    with pytest.raises(TrainingError, match=cause):
        as_metrics(returned)
