"""Trainers that start processes and return metrics of their own, under a real server and Ray."""

import json
from pathlib import Path

import psutil
import pytest

from tests.support.processes import lives
from tests.support.server import Server, until

TOKEN = "the-token-of-this-server"
TRAINERS = """
import json, os, pathlib, signal, subprocess, sys, time

def scoreless(weights, seed):
    folder = pathlib.Path(os.environ["REWARDTUNE_TRIAL_FOLDER"])
    (folder / "environment").write_text(json.dumps(dict(os.environ)))
    with (folder / "calls").open("a") as file:
        file.write(".")
    rare = {"rare": 1} if weights["a"] == 1 else {}
    return {"radgraph_f1": weights["a"] / 10, "checkpoint": "best.pt", **rare}

def family(weights, seed):
    os.chdir(os.environ["REWARDTUNE_TRIAL_FOLDER"])
    pids = [subprocess.Popen(["sleep", "600"], start_new_session=new).pid for new in (False, True)]
    if not (fork := os.fork()):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(600)
        os._exit(0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(pathlib.Path("saved").touch()))
    pathlib.Path(f"pids-{seed}").write_text(json.dumps([os.getpid(), fork, *pids]))
    time.sleep(600)

for trainer in (scoreless, family):
    trainer.version, trainer.rewards = 1, ["a"]
"""
GRID = {"runner": "scoreless", "strategy": "grid", "max_weight": 2}


@pytest.fixture(scope="module")
def jobs_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    (folder / "mine.py").write_text(TRAINERS)
    server = Server(
        folder / "home",
        launcher=["env", "-u", "TORCH_DISABLE_NATIVE_JIT", f"PYTHONPATH={folder}", "MINE=kept"],
        runners=json.dumps({name: f"mine:{name}" for name in ("scoreless", "family")}),
        cpus=1,
        token=TOKEN,
        grace_seconds=3,
    )
    yield server
    server.stop()


@pytest.fixture
def server(jobs_server):
    """One of the tests stops it."""
    return jobs_server if jobs_server.process else jobs_server.start()


def test_a_training_that_lacks_one_objective_serves_every_other(server):
    unscored = server.wait(server.post("/searches", **GRID)["id"])
    assert "returned radgraph_f1, rare, but no score" in unscored["error"]
    search = server.search(**GRID, objective={"radgraph_f1": 1})
    assert (search["best"]["score"], search["cost"]["reused"]) == (0.2, 2)
    partly = server.search(**GRID, objective={"rare": 1})
    assert (partly["best"]["weights"], partly["cost"]["failed"]) == ({"a": 1}, 1)
    guided = server.search(**GRID | {"strategy": "guided"}, objective={"rare": 1})
    assert guided["best"]["weights"] == {"a": 1}
    assert {file.read_text() for file in server.home.glob("models/*/calls")} == {"."}


def test_a_trainer_gets_the_users_variables_and_no_secret_or_job_of_the_service(server):
    search = server.post("/train", runner="scoreless", weights={"a": 1}, seed=5)
    server.wait(search["id"])
    (trial,) = server.get(f"/searches/{search['id']}/trials")
    text = (server.home / "models" / trial["key"] / "environment").read_text()
    variables = json.loads(text)
    assert [name for name in variables if "RAY" in name] == ["RAY_USAGE_STATS_ENABLED"]
    assert TOKEN not in text
    assert not {"TORCH_DISABLE_NATIVE_JIT", "PYTHONBREAKPOINT"} & variables.keys()
    assert (variables["MINE"], variables["OMP_NUM_THREADS"]) == ("kept", "1")


@pytest.mark.parametrize(("seed", "end"), [(1, "cancel"), (2, "the server's end")])
def test_a_trainer_can_clean_up_and_nothing_that_it_started_lives_on(server, seed, end):
    search = server.post("/train", runner="family", weights={"a": 1}, seed=seed)
    (file,) = until(lambda: list(server.home.glob(f"models/*/pids-{seed}")))
    processes = list(map(psutil.Process, json.loads(until(file.read_text))))
    try:
        server.post(f"/searches/{search['id']}/cancel") if end == "cancel" else server.stop()
        until(lambda: not any(map(lives, processes)))
    finally:
        for process in filter(lives, processes):
            process.kill()
    assert Path(file.parent, "saved").exists()
