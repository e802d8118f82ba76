"""The processes that a user's own trainer starts, without Ray."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.support.own_trainers import home_beside_trainers, register, run_trial
from tests.support.processes import lives
from tests.support.server import until

home = pytest.fixture(home_beside_trainers)

WORKER = """
import pathlib, signal, sys
from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.own import OwnRunner, describe_trainer

signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # as Ray's workers do
home = Home(pathlib.Path(sys.argv[1]))
runner = OwnRunner(home, describe_trainer(home, {"mine": "mine:train"}, "mine"))
runner.run([runner.task((("cider", 2),), 0)])
"""

# The first attempt leaves an orphan that has its own session and ignores SIGTERM, and returns a
# score when it is told to stop. The second says whether it runs alone.
STUBBORN = """
os.chdir(os.environ["REWARDTUNE_TRIAL_FOLDER"])
if os.path.exists("pids"):
    pids = open("pids").read().split()
    return {"score": 1, "others": sum(os.path.exists(f"/proc/{pid}") for pid in pids)}
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
orphan = subprocess.check_output(
    "trap '' TERM; sleep 600 > /dev/null & echo $!", shell=True, start_new_session=True
)
with open("pids", "w") as file:
    print(os.getpid(), int(orphan), file=file)
signal.sigwait([signal.SIGTERM])
open("warned", "w").close()
return {"score": -1}
"""


@contextmanager
def stubborn_trial(home):
    """Yields its worker, and the trainer and its orphan."""
    with subprocess.Popen([sys.executable, "-c", WORKER, home.root]) as worker:
        pids = until(lambda: "".join(f.read_text() for f in home.models.glob("*/pids")).split())
        processes = [psutil.Process(int(pid)) for pid in pids]
        try:
            yield worker, processes
        finally:
            worker.kill()
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


@pytest.mark.parametrize("victims", ["worker, gently", "worker and its child", "keeper"])
def test_a_whole_tree_is_warned_and_ended_before_the_next_attempt(home, monkeypatch, victims):
    monkeypatch.setenv("REWARDTUNE_GRACE_SECONDS", "4")
    runner = register(home, STUBBORN)
    with stubborn_trial(home) as (worker, (trainer, orphan)):
        if victims == "keeper":
            trainer.parent().kill()
        elif victims == "worker, gently":
            worker.terminate()
        else:
            (child,) = psutil.Process(worker.pid).children()
            worker.kill()
            child.kill()
        assert run_trial(runner).reported == {"score": 1, "others": 0}
        assert not lives(orphan)
    assert list(home.models.glob("*/warned"))


def test_what_a_finished_trainer_leaves_running_is_ended(home):
    body = "return {'score': subprocess.Popen(['sleep', '600'], start_new_session=True).pid}"
    assert not psutil.pid_exists(int(run_trial(register(home, body)).score))


@pytest.mark.parametrize("work", ["pass", "print(file=log, flush=True); time.sleep(0.2)"])
def test_a_child_that_computes_or_logs_to_a_file_is_a_sign_of_life(home, tmp_path, work):
    stop = tmp_path / "stop"
    loop = f"import os, time\nlog = open('log', 'w')\nwhile not os.path.exists('{stop}'): {work}"
    runner = register(
        home, f"subprocess.run([sys.executable, '-c', {loop!r}])\nreturn {{'score': 1}}"
    )
    progress, beats = home.progress(runner.task((("cider", 2),), 0).key), set()

    def has_beaten_often():
        with suppress(FileNotFoundError):
            beats.add(progress.stat().st_mtime_ns)
        return len(beats) >= 5

    with ThreadPoolExecutor() as pool:
        trial = pool.submit(run_trial, runner)
        try:
            until(has_beaten_often)
        finally:
            stop.touch()
        assert trial.result().score == 1
