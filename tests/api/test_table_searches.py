"""Searches of recorded tables, through a real server and real Ray."""

import csv
import io
import itertools
import json
import os
import signal

import pytest

from tests.support.in_process import call
from tests.support.processes import descendants, in_role, lives
from tests.support.server import until
from tests.support.tables import GREEDY_ORDER, peaked_table, spelled


def counts(search):
    return search["cost"]["trained"], search["cost"]["reused"]


def asked(server, search, **params):
    trials = server.get(f"/searches/{search['id']}/trials", **params)
    return [spelled(trial["weights"]) for trial in trials]


@pytest.fixture(scope="module")
def greedy_then_grid(server):
    table = peaked_table(peak=3.0)
    greedy = server.search(table=table, strategy="greedy", name="=1+1")
    alone = server.get("/comparison", ids=greedy["id"])
    return greedy, server.search(table=table, strategy="grid"), alone


def test_the_papers_table_v(server, real_data):
    def search(strategy):
        table = real_data / "table5.csv"
        done = call(server.home, "search", "--table", table, "--strategy", strategy, "--json")
        return json.loads(done.stdout)

    greedy, grid = search("greedy"), search("grid")
    assert asked(server, greedy) == GREEDY_ORDER
    assert (counts(greedy), counts(grid)) == ((9, 0), (18, 9))
    for best in (greedy["best"], grid["best"]):
        assert (best["weights"], best["score"]) == ({"bleu4": 1, "cider": 1, "meteor": 2}, 2.0833)
    assert (counts(search("greedy")), counts(search("grid"))) == ((0, 9), (0, 27))


def test_grid_reuses_what_greedy_trained(server, greedy_then_grid):
    greedy, grid, _ = greedy_then_grid
    assert asked(server, greedy) == GREEDY_ORDER
    assert (counts(greedy), counts(grid)) == ((9, 0), (18, 9))
    assert spelled(greedy["best"]["weights"]) == spelled(grid["best"]["weights"]) == "112"
    assert greedy["cost"]["grid_size"] == 27


def test_a_comparison_costs_each_search_as_if_alone(server, greedy_then_grid):
    greedy, grid, before_the_grid = greedy_then_grid
    projected = before_the_grid["searches"][0]
    assert (projected["grid"]["projected"], projected["gap_to_grid"]) == (True, None)
    assert projected["grid"]["seconds"] == pytest.approx(3 * projected["seconds_alone"])

    comparison = server.get("/comparison", ids=f"{greedy['id']},{grid['id']}")
    first, second = comparison["searches"]
    assert comparison["comparable"]
    assert (first["trainings_alone"], second["trainings_alone"]) == (9, 27)
    assert second["seconds_saved"] == pytest.approx(first["seconds_paid"])
    assert (first["grid"]["projected"], first["gap_to_grid"]) == (False, 0)
    assert first["grid"]["seconds"] == pytest.approx(second["seconds_alone"])
    assert [(step["trials"], step["score"]) for step in first["curve"]] == [
        (1, 2.95),
        (4, 3),
        (9, 3),
    ]
    command = call(server.home, "compare", greedy["id"], grid["id"], "--json")
    assert json.loads(command.stdout) == comparison


def test_rounds_and_effects(server, greedy_then_grid):
    greedy, grid, _ = greedy_then_grid
    probes, line, *_ = server.get(f"/searches/{greedy['id']}/rounds")
    assert [candidate["score"] for candidate in probes["candidates"]] == [2.95, 2.94, 2.93, 3]
    assert (line["decision"], spelled(line["chosen"])) == ("meteor is fixed at 2", "112")
    effects = server.get(f"/searches/{grid['id']}/analysis")["effects"]
    assert [effect["slope"] for effect in effects] == pytest.approx([-0.01, -0.02, 0], abs=1e-9)
    means = [value["mean_score"] for value in effects[2]["by_value"]]
    assert means == pytest.approx([2.92, 2.97, 2.92])


def test_trials_are_paged_sorted_and_polled(server, greedy_then_grid):
    greedy, grid, _ = greedy_then_grid
    route = f"/searches/{grid['id']}/trials"
    assert asked(server, grid, sort="-score", limit=3) == ["112", "212", "122"]
    assert asked(server, grid, sort="-weights.cider", offset=3, limit=1) == ["231"]
    assert server.http.get(route, params={"limit": 2}).headers["X-Total-Count"] == "27"
    # Trials that ran in one batch share a revision.
    trials = server.get(route)
    revisions = {trial["revision"] for trial in trials}
    assert len(revisions) > 1
    for seen in revisions:
        assert server.get(route, changed_after=seen) == [t for t in trials if t["revision"] > seen]
    assert server.get(route, changed_after=grid["revision"]) == []
    changed = [search["id"] for search in server.get("/searches", changed_after=greedy["revision"])]
    assert grid["id"] in changed
    assert greedy["id"] not in changed


def test_exports_keep_text_as_text(server, greedy_then_grid):
    greedy, *_ = greedy_then_grid

    def rows(route, **params):
        text = server.http.get(route, params={"format": "csv", **params}).content.decode(
            "utf-8-sig"
        )
        return list(csv.DictReader(io.StringIO(text)))

    trials = rows(f"/searches/{greedy['id']}/export")
    assert (len(trials), trials[3]["weights.meteor"], trials[3]["score"]) == (9, "2", "3.0")
    assert rows("/comparison", ids=greedy["id"])[0]["name"] == "'=1+1"
    assert server.get(f"/searches/{greedy['id']}/export")["search"] == greedy


def test_a_finished_search_can_be_extended(server, greedy_then_grid):
    short = server.search(table=peaked_table(peak=3.0), max_trials=3)
    assert (spelled(short["best"]["weights"]), counts(short)) == ("111", (0, 3))
    assert "The budget ran out" in " ".join(short["notes"])
    route = f"/searches/{short['id']}"
    assert server.http.post(f"{route}/extend", json={"max_trials": 2}).status_code == 422
    assert server.http.post(f"{route}/resume").status_code == 409
    server.post(f"{route}/extend", max_trials=20)
    longer = server.wait(short["id"])
    assert (spelled(longer["best"]["weights"]), counts(longer)) == ("112", (0, 9))
    assert "The budget ran out" not in " ".join(longer["notes"])


def test_a_search_keeps_its_processes_from_round_to_round(server):
    def actors():
        return set(in_role(server.process, "actor"))

    before, seen = actors(), set()
    # Each round of this search has two new trials or more, and so needs both actors.
    points = itertools.product(range(1, 5), repeat=4)
    table = [{**dict(zip("abcd", point, strict=True)), "score": sum(point)} for point in points]
    route = f"/searches/{server.post('/searches', table=table)['id']}"
    until(lambda: seen.update(actors()) or server.get(route)["status"] in ("finished", "failed"))
    seen.update(actors())
    assert server.get(route)["error"] is None
    assert seen
    assert len(seen - before) <= 2


def test_two_searches_share_one_slot_and_the_memo_outlives_the_server(new_server):
    # As under Slurm, the server is bound to fewer cores than the machine has.
    server = new_server(launcher=["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))])
    server.wait_for_ray()
    assert server.get("/resources")["cpus"] == 1
    requests = [{"table": peaked_table(), "strategy": name} for name in ("greedy", "grid")]
    launched = [server.post("/searches", **request) for request in requests]
    greedy, grid = (server.wait(search["id"]) for search in launched)
    assert spelled(greedy["best"]["weights"]) == spelled(grid["best"]["weights"]) == "112"
    assert greedy["cost"]["trained"] + grid["cost"]["trained"] == 27

    interrupted = server.post("/searches", table=peaked_table(peak=5.0), strategy="grid")
    until(lambda: server.get(f"/searches/{interrupted['id']}")["cost"]["trained"] >= 3)
    processes = descendants(server.process)
    server.restart(signal.SIGKILL)
    assert [counts(server.search(**request)) for request in requests] == [(0, 9), (0, 27)]
    resumed = server.wait(interrupted["id"])
    assert (resumed["status"], counts(resumed)) == ("finished", (27, 0))
    until(lambda: not any(map(lives, processes)))
