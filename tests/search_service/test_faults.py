"""Trials, drivers and disks that fail, under a real server and real Ray."""

import itertools
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support import scripted
from tests.support.processes import descendants, in_role, lives
from tests.support.scripted import WAITS, attempts, begun
from tests.support.server import Server, until
from tests.support.tables import peaked_table, spelled

SEEDS = itertools.count(1)


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    server = Server(
        tmp_path_factory.mktemp("faulty") / "home",
        launcher=["env", f"PYTHONPATH={scripted.REPOSITORY}"],
        runners=scripted.SETTING,
        cpus=2,
        retries=1,
        hang_seconds=10,
        max_running_searches=2,
        max_queued_searches=1,
    )
    yield server.start()
    server.stop()


def launch_waiting(server, seed):
    return server.post("/searches", **scripted.request(WAITS, seed))


def test_each_fault_costs_its_own_trial_and_no_other(faulty):
    search = faulty.search(**scripted.GRID, max_weight=scripted.FREEZES_ONCE)
    trials = faulty.get(f"/searches/{search['id']}/trials")
    pids = [attempts(faulty.home / "models" / trial["key"]) for trial in trials]
    assert [
        (t["status"], len(tries), t["error"]) for t, tries in zip(trials, pids, strict=True)
    ] == [
        ("finished", 1, None),
        ("finished", 2, None),
        ("failed", 2, "The worker died (WorkerCrashedError). Attempts: 2."),
        ("failed", 1, "The runner's score is nan."),
        ("failed", 1, "Out of memory."),
        ("finished", 2, None),
    ]
    assert "3 of the trials failed" in search["notes"][0]
    frozen = faulty.events(search=search["id"], trial=scripted.FREEZES_ONCE)
    assert [(event["level"], event["event"]) for event in frozen] == [
        ("info", "trial started"),
        ("warning", "trial interrupted"),
        ("info", "trial finished"),
    ]
    assert "no progress for 10 s" in frozen[1]["cause"]


def test_a_trial_outlives_tunes_actors(faulty):
    search = launch_waiting(faulty, next(SEEDS))
    folder = until(lambda: begun(faulty, search))
    for actor in in_role(faulty.process, "actor"):
        actor.kill()
    until(lambda: begun(faulty, search, count=2))
    (folder / "go").touch()
    assert faulty.wait(search["id"])["best"]["score"] == WAITS


def test_searches_share_a_trial_and_cancelling_one_strands_no_other(faulty):
    seed = next(SEEDS)
    first = launch_waiting(faulty, seed)
    folder = until(lambda: begun(faulty, first))
    trainer = psutil.Process(*attempts(folder))
    second, third = launch_waiting(faulty, seed), launch_waiting(faulty, seed)
    until(lambda: begun(faulty, second))

    assert third["status"] == "queued"
    refused = faulty.http.post("/searches", json=scripted.request(WAITS, seed))
    assert (refused.status_code, refused.json()["detail"][:17]) == (409, "The queue is full")
    assert len(attempts(folder)) == 1

    faulty.post(f"/searches/{first['id']}/cancel")
    until(lambda: not lives(trainer))
    until(lambda: begun(faulty, second, count=2) and begun(faulty, third))
    (folder / "go").touch()
    costs = [faulty.wait(search["id"])["cost"] for search in (second, third)]
    assert sorted((cost["trained"], cost["reused"]) for cost in costs) == [(0, 1), (1, 0)]
    assert len(attempts(folder)) == 2


def test_a_search_whose_trials_all_fail_stops_early(faulty):
    request = scripted.request(scripted.NAN, next(SEEDS)) | {"metrics": ["other"], "max_weight": 99}
    failed = faulty.wait(faulty.post("/searches", **request)["id"])
    assert failed["error"] == "The first 4 trials all failed. The runner's score is nan."
    assert failed["cost"]["failed"] < 99
    until(lambda: faulty.events(search=failed["id"], event="search failed", cause=failed["error"]))


def test_a_driver_that_keeps_dying_fails_its_search(faulty):
    route = f"/searches/{launch_waiting(faulty, next(SEEDS))['id']}"

    def has_failed():
        for driver in in_role(faulty.process, "driver"):
            with suppress(psutil.NoSuchProcess):
                driver.kill()
        return faulty.get(route)["status"] == "failed"

    until(has_failed)
    error = faulty.get(route)["error"]
    assert error.startswith("Its process ended with code -9.")
    assert error.endswith("It was started 2 times.")


def test_sigterm_leaves_no_process_and_the_search_goes_on_later(faulty):
    search = launch_waiting(faulty, next(SEEDS))
    folder = until(lambda: begun(faulty, search))
    processes = descendants(faulty.process)
    faulty.stop(signal.SIGTERM)
    until(lambda: not any(map(lives, processes)))
    assert faulty.events(search=search["id"])[-1]["event"] == "search queued"
    assert "Traceback" not in faulty.log.read_text()
    (folder / "go").touch()
    assert faulty.start().wait(search["id"])["status"] == "finished"


def test_a_full_disk_is_named_and_the_search_goes_on_once_there_is_room(tmp_path):
    isolated = ["unshare", "--mount", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("needs unshare, and the right to make a mount namespace")
    (home := tmp_path / "home").mkdir()
    on_a_small_disk = ["sh", "-c", 'mount -t tmpfs -o size=32m small "$0" && exec "$@"', home]
    server = Server(home, launcher=[*isolated, *on_a_small_disk], cpus=1, token="t").start()
    try:
        filler = Path(f"/proc/{server.process.pid}/root{home}/filler")
        search = server.post("/searches", table=peaked_table(), strategy="grid")
        with pytest.raises(OSError, match="No space left"):
            filler.write_bytes(bytes(32 * 2**20))
        failed = server.wait(search["id"])
        assert failed["status"] == "failed"
        assert f"The disk of {home} is full" in failed["error"]
        filler.unlink()
        server.post(f"/searches/{search['id']}/resume")
        assert server.wait(search["id"])["cost"]["trained"] == 27
    finally:
        server.stop()


def test_eight_searches_and_twenty_pollers_never_meet_a_lock(new_server):
    server, done = new_server(cpus=1, max_running_searches=8), threading.Event()
    # In pairs that want the same trials, so that claims are contended too.
    tables = [peaked_table(peak) for peak in (1, 2, 3, 4) for _ in range(2)]
    ids = [server.post("/searches", table=table, strategy="grid")["id"] for table in tables]

    def poll(search_id):
        polls = 0
        while not done.wait(0.5):
            polls += len(server.get("/searches")) > 0
            server.get(f"/searches/{search_id}/trials", limit=5)
        return polls

    with ThreadPoolExecutor(20) as pool:
        polls = pool.map(poll, itertools.islice(itertools.cycle(ids), 20))
        try:
            searches = list(map(server.wait, ids))
        finally:
            done.set()
        assert all(polls)
    assert [(s["error"], spelled(s["best"]["weights"])) for s in searches] == [(None, "112")] * 8
    assert sum(search["cost"]["trained"] for search in searches) == 4 * 27
    assert server.events(level="warning") == []
