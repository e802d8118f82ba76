"""A command's jobs, under a real server: on its workers, and in a real SLURM."""

import json
import os
import re
import shlex
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from rewardtune.search_service.errors import WorkerLostError
from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.own_trainers import given_command
from rewardtune.search_service.processes.keeper import is_held
from rewardtune.search_service.runners.command.job import CommandJob
from rewardtune.search_service.runners.command.keeper import gpu_lock
from tests.support.in_process import call
from tests.support.lab import Lab, as_owner
from tests.support.processes import descendants, in_role, lives
from tests.support.server import Server, until
from tests.support.slurm import CPUS, running_slurm, why_not_here

ROOT = Path(__file__).parents[2]
TOKEN = "the-token-of-this-server"
REGISTERED = {
    "command": "sh -c 'env | grep -e ^RAY -e ^SLURM_JOB -e ^REWARDTUNE; echo $0 > {result}' "
    """'{"score": {a}, "b": {b}, "lr": {lr}}'""",
    "version": 1,
    "params": {"lr": 0.5},
}
needs_slurm = pytest.mark.skipif(bool(why_not_here()), reason=str(why_not_here()))


@pytest.fixture(scope="module")
def slurm():
    with ExitStack() as stack:
        yield None if why_not_here() else stack.enter_context(running_slurm())


@pytest.fixture(scope="module")
def server(tmp_path_factory, slurm):
    home, launcher = tmp_path_factory.mktemp("commands") / "home", slurm.launcher if slurm else ()
    launcher = [*launcher, "SBATCH_TIMELIMIT=7", "SBATCH_WAIT=1"] if slurm else ()  # from a profile
    runners = json.dumps({"here": REGISTERED, "there": REGISTERED | {"version": 2, "slurm": True}})
    with Server(home, launcher=launcher, cpus=3, token=TOKEN, runners=runners) as running:
        yield running


@pytest.fixture
def lab(tmp_path):
    made = Lab(tmp_path / "the lab's folder")
    yield made
    for hold in made.folder.glob("hold-*"):
        hold.unlink()


@pytest.fixture(params=[False, pytest.param(True, marks=needs_slurm)], ids=["workers", "slurm"])
def in_slurm(request):
    return request.param


def test_over_http_a_command_comes_only_from_the_settings(server, lab, in_slurm):
    for route in ("/searches", "/searches/estimate"):
        body = lab.request([1], slurm=in_slurm).model_dump(mode="json")
        assert server.http.post(route, json=body).status_code == 403
    for route, fields in (
        ("/searches", {"param": {"lr": "a;b"}}),
        ("/searches", {"param": {"lr": "x"}, "baseline": {"lr": "--load"}}),
        ("/train", {"weights": {"a": 1}, "param": {"lr": "someone/model"}}),
    ):
        assert server.http.post(route, json={"runner": "here", **fields}).status_code == 403
    search = server.search(runner="there" if in_slurm else "here", metrics=["a"], max_weight=1)
    assert search["best"]["reported"] == {"score": 1, "b": 0, "lr": 0.5}
    variables = server.get(f"/searches/{search['id']}/trials/1/log")["text"]
    assert ("SLURM_JOB_ID=" in variables) == in_slurm
    assert TOKEN not in variables
    assert [v for v in variables.split() if v.startswith("RAY_")] in (
        [],
        ["RAY_USAGE_STATS_ENABLED=0"],
    )
    assert not lab.starts()


@pytest.mark.parametrize("place", [0, pytest.param(1, marks=needs_slurm)])
def test_the_documented_command_searches_the_example(server, monkeypatch, place):
    text = (ROOT / "docs/extending.md").read_text().replace("\\\n", "")
    _, *words = shlex.split(re.findall(r"^rewardtune search --command.*", text, re.M)[place])
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    seed = "--seed", 17 + place  # Or the memo would answer the second.
    done = call(server.home, *words, *seed, "--max-trials", 2, "--json", token=TOKEN)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["cost"]["trained"] == 2


def test_the_first_trial_is_checked_before_any_other_starts(server, lab, monkeypatch):
    (lab.folder / "fail-1").touch()
    monkeypatch.chdir(lab.folder)
    command = "search", "--command", "sh train.sh {a}", "--version", 1, "--weight", "a=1,2,3"
    failed = call(server.home, *command, "--strategy", "grid", "--json", token=TOKEN)
    assert "first trial failed" in failed.stderr
    assert "code 3, after printing: step 3/8 no memory for 1" in failed.stderr
    assert lab.starts() == {1: 1}
    search = json.loads(failed.stdout)["id"]
    assert call(server.home, "log", search, 1, token=TOKEN).stdout == "step 3/8\nno memory for 1\n"
    (lab.folder / "fail-1").unlink()
    server.post(f"/searches/{search}/resume")
    assert server.wait(search)["best"]["weights"] == {"a": 3}


def test_progress_shows_and_a_cancel_ends_the_job(server, slurm, lab, in_slurm):
    lab.hold(1)
    search = lab.launch(server, [1], slurm=in_slurm)
    process = psutil.Process(lab.process_of(1))
    until(lambda: (server.get(f"/searches/{search}")["running"][0]["activity"] or {}).get("step"))
    assert server.get("/resources")["cpus_in_use"] == (not in_slurm)
    submitted = in_slurm and slurm.jobs("running")
    server.post(f"/searches/{search}/cancel")
    until(lambda: not lives(process))
    if in_slurm:
        until(lambda: submitted[-1] in slurm.jobs("cancelled"))
    lab.release(1)
    server.post(f"/searches/{search}/resume")
    assert server.wait(search)["best"]["reported"] == {"score": 1, "attempts": 2}


def test_no_job_runs_twice_for_a_kill_of_the_server(server, slurm, lab):
    """In each place, one fails and one finishes while no server runs, and one runs on."""
    places = [(lab, False)] + [(Lab(lab.folder.with_name("other")), True)] * bool(slurm)
    before, searches = slurm.jobs() if slurm else [], []
    for each, in_slurm in places:
        each.hold(2, 3, 4)
        (each.folder / "fail-2").touch()
        searches.append(each.launch(server, range(1, 6), slurm=in_slurm, parallel=3))
    ending = [psutil.Process(each.process_of(value)) for each, _ in places for value in (2, 3)]
    running = [psutil.Process(each.process_of(4)) for each, _ in places]
    ray = in_role(server.process, "worker")
    server.stop(signal.SIGKILL)
    until(lambda: not any(map(lives, ray)))
    for each, _ in places:
        each.release(2, 3)
    until(lambda: not any(map(lives, ending)))
    server.start()
    for (each, _), search, process in zip(places, searches, running, strict=True):
        each.process_of(5)
        assert lives(process)
        each.release(4)
        cost = server.wait(search)["cost"]
        assert (cost["trained"], cost["failed"]) == (4, 1)
        assert each.starts() == dict.fromkeys(range(1, 6), 1)
    assert not slurm or len(set(slurm.jobs()) - set(before)) == 5
    until(lambda: not CommandJob.every(Home(server.home)))


@needs_slurm
def test_many_waiting_jobs_cost_no_process_and_all_are_cancelled(server, slurm, lab):
    server.wait(lab.launch(server, [1], slurm=True))
    processes = len(descendants(server.process))
    options = {"begin": "now+1hour", "time": "2:00:00", "cpus-per-task": "3"}
    search = lab.launch(server, range(2, 52), slurm=True, sbatch=options, parallel=50)
    until(lambda: len(slurm.jobs("pending")) == 50)
    assert set(slurm("squeue", "-h", "-t", "pending", "-o", "%l %C").splitlines()) == {"2:00:00 3"}
    last = until(lambda: server.get(f"/searches/{search}")["running"][-1]["activity"])
    assert "is pending (BeginTime)" in last["stage"]
    assert len(descendants(server.process)) < processes + 10
    server.post(f"/searches/{search}/cancel")
    assert not slurm.jobs("pending")


@needs_slurm
@pytest.mark.parametrize("partition", ["usual", "requeuing"])
def test_a_preempted_job_goes_on_in_its_folder(server, slurm, lab, partition):
    lab.hold(1)
    search = lab.launch(server, [1], slurm=True, sbatch={"partition": partition})
    process = psutil.Process(lab.process_of(1))
    (job,) = slurm.jobs("running")
    slurm("sbatch", "-p", "urgent", "-c", CPUS, "-o", "/dev/null", "--wrap", "true")
    until(lambda: not lives(process))
    lab.release(1)
    if partition == "requeuing":  # SLURM would let it wait for two minutes.
        until(lambda: job in slurm.jobs("pending"))
        slurm("scontrol", "update", f"job={job}", "StartTime=now")
    assert server.wait(search)["best"]["reported"] == {"score": 1, "attempts": 2}
    submissions = server.events(event="job submitted", search=search)
    assert len(submissions) == (1 if partition == "requeuing" else 2)


@needs_slurm
def test_a_job_that_slurm_refuses_or_a_user_cancels_fails_with_that_cause(server, slurm, lab):
    refused = lab.launch(server, [1], slurm=True, sbatch={"partition": "none"})
    assert "invalid partition" in server.wait(refused)["error"].lower()
    with as_owner(server) as client:
        assert client.estimate(lab.request([1], slurm=True, parallel=40)).workers == 40
    cancelled = lab.launch(server, [1], slurm=True, sbatch={"hold": ""})
    (job,) = until(lambda: slurm.jobs("pending"))
    slurm("scancel", job)
    assert f"SLURM job {job} was cancelled" in server.wait(cancelled)["error"]


@needs_slurm
def test_a_refusal_costs_no_trial_while_others_of_the_search_are_in_slurm(server, slurm, lab):
    lab.hold(2, 3)
    options = {"partition": "requeuing"}
    search = lab.launch(server, range(1, 5), slurm=True, sbatch=options, parallel=2)
    lab.process_of(2), lab.process_of(3)
    slurm("scontrol", "update", "partition=requeuing", "state=drain")
    lab.release(3)
    until(lambda: len(server.events(event="job refused", search=search)) > 4)
    slurm("scontrol", "update", "partition=requeuing", "state=up")
    lab.process_of(4)
    lab.release(2)
    assert server.wait(search)["cost"]["trained"] == 4


def opened_job(lab, **fields):
    """Without Ray."""
    home = Home.open(lab.folder.with_name("home"))
    runner = given_command(lab.request([1], **fields)).runner(home, None)
    runner.open_job(tasks := [runner.task((("a", 1),), 0)])
    return runner, tasks


def test_a_command_that_hangs_is_ended_and_counts_as_lost(lab, monkeypatch):
    monkeypatch.setenv("REWARDTUNE_HANG_SECONDS", "0.5")
    runner, tasks = opened_job(lab, command="sleep 600 {a}")
    with pytest.raises(WorkerLostError, match="no progress"):
        runner.run(tasks)


def test_a_job_whose_keeper_is_killed_ends_before_the_next_attempt(lab):
    lab.hold(1)
    runner, tasks = opened_job(lab)
    with ThreadPoolExecutor() as pool:
        attempt, process = pool.submit(runner.run, tasks), psutil.Process(lab.process_of(1))
        process.parent().kill()
        assert isinstance(attempt.exception(), WorkerLostError)
    assert not lives(process)
    lab.release(1)
    assert runner.run(tasks)[0].validation.reported == {"score": 1, "attempts": 2}


def test_a_job_that_has_lost_its_worker_keeps_others_off_its_gpu(lab, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    lab.hold(1)
    runner, tasks = opened_job(lab)
    if not (worker := os.fork()):
        try:
            runner.run(tasks)
        finally:
            os._exit(0)
    lab.process_of(1)
    assert not is_held(gpu_lock(runner.home))
    os.kill(worker, signal.SIGKILL)
    os.waitpid(worker, 0)
    until(lambda: is_held(gpu_lock(runner.home)))
    lab.release(1)
    assert runner.run(tasks)[0].validation.reported == {"score": 1, "attempts": 1}
    assert not is_held(gpu_lock(runner.home))
