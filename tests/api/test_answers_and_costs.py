"""What a search keeps and pays when trials fail, and when it is stopped and goes on."""

import json
import signal
import time

import pytest

from tests.support.in_process import call
from tests.support.processes import in_role
from tests.support.server import Server, until
from tests.support.tables import peaked_table

# Each seed's trials are told apart from the others' by the files `hold-SEED` and `fail-SEED`.
SLOPE = """
import pathlib, time

HERE = pathlib.Path({folder!r})

def train(weights, seed):
    time.sleep({seconds})
    while (HERE / f"hold-{{seed}}").exists():
        time.sleep({seconds})
        (HERE / f"held-{{seed}}").touch()
    if (HERE / f"fail-{{seed}}").exists() and weights["a"] > 1:
        raise MemoryError("the GPU is full")
    return {{"score": 2 * weights["a"] - weights["b"] + seed % 3 / 100}}

train.version = "1"
train.rewards = ["a", "b"]
"""
# No attempt can take less, however fast the machine.
SECONDS = 0.3
FRESH_SEED = 1_000_000
LINE = {"runner": "slope", "strategy": "grid", "metrics": ["a"], "fixed": {"b": 1}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slope")
    (folder / "slope.py").write_text(SLOPE.format(folder=str(folder), seconds=SECONDS))
    return folder


@pytest.fixture(scope="module")
def server(folder):
    running = Server(folder / "home", cpus=1, runners=json.dumps({"slope": "slope:train"}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder))
        try:
            yield running.start()
        finally:
            running.stop()


def compared(server, *searches):
    return server.get("/comparison", ids=",".join(s["id"] for s in searches))["searches"]


def test_a_single_training_is_confirmed_against_every_reward_at_one(server):
    done = call(server.home, "train", "--runner", "slope", "--weights", "a=1", "--confirm", 2)
    (search,) = server.get("/searches", limit=1)
    verdict = search["verdict"]
    assert (verdict["against"], verdict["seeds"]) == ({"a": 1, "b": 1}, 2)
    assert verdict["gain"] == pytest.approx(1)
    assert "beats all-ones" in done.stdout

    (row,) = compared(server, search)
    assert (row["strategy"], row["gap_to_grid"], row["grid"]["state"]) == ("train", None, "no grid")


def test_a_comparison_keeps_the_confirmation_apart(server):
    search = server.search(**LINE, max_weight=2, seed=1, confirm=2)
    (row,) = compared(server, search)
    assert row["trainings_alone"] == row["curve"][-1]["trials"] == 2
    confirmation = row["confirmation"]
    assert confirmation["trained"] + confirmation["reused"] == 4
    total = row["seconds_alone"] + confirmation["seconds_alone"]
    assert total == pytest.approx(search["cost"]["seconds_alone"])
    assert row["verdict"] == search["verdict"]
    table = " ".join(call(server.home, "compare", search["id"]).stdout.split())
    assert "Confirmation's trainings 4" in table
    assert "Verdict better (+2.0000)" in table


def test_an_answer_outlasts_an_extension_and_its_cancel(server, folder):
    def answer(search):
        return [search[field] for field in ("best", "verdict", "notes")]

    first = server.search(**LINE, max_weight=3, seed=1, max_trials=2, confirm=2)
    route, hold = f"/searches/{first['id']}", folder / f"hold-{FRESH_SEED + 2}"
    hold.touch()
    try:
        server.post(f"{route}/extend", max_trials=3, confirm=50)
        until((folder / f"held-{FRESH_SEED + 2}").exists)
        during, cancelled = server.get(route), server.post(f"{route}/cancel")
    finally:
        hold.unlink()
    assert answer(during) == answer(cancelled) == answer(first)
    assert (first["best"]["weights"]["a"], cancelled["leader"]["weights"]["a"]) == (2, 3)
    assert first["verdict"]["text"] in call(server.home, "show", first["id"]).stdout

    assert "present 2" in server.http.post(f"{route}/extend", json={"confirm": 2}).text
    server.post(f"{route}/extend", confirm=3)
    last = server.wait(first["id"])
    assert (last["best"]["weights"]["a"], last["verdict"]["seeds"], last["leader"]) == (3, 3, None)


def test_failed_trials_are_paid_for_and_spend_the_time_budget(server, folder):
    (folder / "fail-2").touch()
    cost = server.search(**LINE, max_weight=2, seed=2)["cost"]
    assert cost["failed"] == 1
    assert cost["seconds"] >= 2 * SECONDS

    # The first trial is now in the memo, so failures alone use up this budget.
    cost = server.search(**LINE, max_weight=4, seed=2, max_seconds=SECONDS / 2)["cost"]
    assert (cost["reused"], cost["failed"]) == (1, 1)


def test_a_comparison_tells_how_far_the_grid_came(server, folder):
    def grid_of(search):
        (row,) = compared(server, search)
        return row["gap_to_grid"], *(row["grid"].get(n) for n in ("state", "scored", "failed"))

    (folder / "fail-3").touch()
    request = LINE | {"max_weight": 2, "seed": 3}
    greedy = server.search(**request | {"strategy": "greedy"}, max_trials=1)
    short = server.search(**request, max_trials=1)
    before = grid_of(greedy)
    whole = server.search(**request)
    assert grid_of(greedy) == (0, "with failures", 1, 1)
    assert before == (None, "cut short", 1, 0)
    rows = compared(server, short, whole)
    assert [(row["cut_short"], row["failed"]) for row in rows] == [(True, 0), (False, 1)]


def test_an_estimate_heeds_the_time_budget(server):
    server.search(**LINE, max_weight=1, seed=4)
    request = {"runner": "slope", "strategy": "grid", "max_weight": 100, "seed": 5}
    each = server.post("/searches/estimate", **request)["seconds_per_training"]
    estimate = server.post("/searches/estimate", **request, max_seconds=9.5 * each)
    assert (estimate["refusal"], estimate["most_trainings"]) == (None, 10)
    assert estimate["most_seconds"] == pytest.approx(10 * each)


def test_elapsed_time_leaves_out_the_wait_before_an_extension(server):
    def run_for(start):
        began = time.time()
        search = server.wait(start()["id"])
        return search, time.time() - began

    first, seconds = run_for(lambda: server.post("/searches", **LINE, seed=6, max_trials=1))
    time.sleep(2)
    last, more = run_for(lambda: server.post(f"/searches/{first['id']}/extend", max_trials=2))
    assert 2 * SECONDS <= last["seconds_elapsed"] <= seconds + more


def test_a_search_does_not_go_on_under_another_version_of_its_trainer(server, folder):
    search = server.search(**LINE, max_weight=2, seed=6, max_trials=1)
    code = (module := folder / "slope.py").read_text()
    module.write_text(code.replace('version = "1"', 'version = "1.1"'))
    try:
        done = call(server.home, "extend", search["id"], "--confirm", 2)
    finally:
        module.write_text(code)
    assert done.returncode != 0
    assert "1.1" in done.stderr
    assert server.get(f"/searches/{search['id']}") == search


@pytest.mark.parametrize(("seed", "how"), [(7, "cancel"), (8, "kill")])
def test_an_interrupted_attempt_is_paid_for_once(server, folder, seed, how):
    (hold := folder / f"hold-{seed}").touch()
    began = time.time()
    search_id = server.post("/searches", **LINE, max_weight=1, seed=seed)["id"]
    route = f"/searches/{search_id}"
    until((folder / f"held-{seed}").exists)
    if how == "kill":
        server.restart(signal.SIGKILL)
    lost = server.post(f"{route}/cancel")["cost"]["seconds"]
    hold.unlink()
    assert lost >= SECONDS
    server.post(f"{route}/resume")
    assert lost + SECONDS <= server.wait(search_id)["cost"]["seconds"] <= time.time() - began


def test_a_warm_actor_does_not_keep_the_others_from_starting(new_server):
    server = new_server(cpus=4)
    server.search(table=peaked_table(), max_trials=1)
    server.search(table=peaked_table(), strategy="grid")
    assert len(in_role(server.process, "actor")) == 4
