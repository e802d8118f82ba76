"""Real weights, params, limits and fronts through the commands, for each kind of trainer."""

import csv
import json

from tests.support.in_process import call


def printed(home, *arguments):
    done = call(home, *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_base_is_searched_from_a_raw_baseline_within_a_limit(server):
    shared = "--set", "batch_size=4", "--seed", 1701
    search = printed(
        *(server.home, "search", "phantoms", "--strategy", "grid", *shared),
        *(
            "--weight",
            "cider=0.5",
            "--weight",
            "bleu4=0.25,1",
            "--max-trials",
            3,
            "--param",
            "steps=1,2",
        ),
        *("--baseline", "cider=0.1,bleu4=0.9", "--raw-baseline", "--front", "bleu1,cider"),
        *("--require", "bleu1<=1", "--require", "distinct_reports>=base"),
    )
    raw, start, *grid = server.get(f"/searches/{search['id']}/trials")
    assert (raw["stage"], raw["params"]) == ("baseline", {"steps": 1, "scale_advantages": False})
    summaries = [server.get(f"/searches/{search['id']}/trials/{n}")["training"] for n in (1, 2, 4)]
    assert abs(summaries[1]["raw_weights"]["bleu4"] - summaries[0]["raw_weights"]["bleu4"]) < 0.005
    assert len(summaries[2]["reward_curve"]) == 2
    bound = search["baselines"]["base"]["validation"]["distinct_reports"]
    assert search["limits"][1]["bound"] == bound
    for trial in (start, *grid):
        assert bool(trial["unmet"]) == (trial["validation"]["distinct_reports"] < bound)

    whole = "--weights", "cider=2,bleu4=1", "--set", "steps=2"
    again = printed(server.home, "train", "phantoms", *whole, *shared)
    assert (again["cost"]["trained"], again["best"]["model_key"]) == (0, grid[1]["key"])


def test_ask_and_tell_need_no_server(tmp_path):
    space = "--weight", "a=0..1", "--weight", "b=log:0.1..10", "--param", "optimiser=adam,sgd"
    options = (
        "--strategy",
        "guided",
        "--max-trials",
        4,
        "--front",
        "score,f1",
        "--require",
        "f1>=0.2",
    )
    search = printed(tmp_path, "search", "--external", *space, *options)
    assert search["status"] == "waiting"
    asked = printed(tmp_path, "ask", search["id"], "--count", 9)
    assert [list(each) for each in asked] == [["trial", "weights", "params", "seed"]] * 4
    assert printed(tmp_path, "ask", search["id"]) == []

    for number, told in ((3, "f1=0.1"), (1, "f1=0.5"), (2, "f1=0.3"), (2, "f1=0.3")):
        printed(tmp_path, "tell", search["id"], number, f"score={number}", told)
    refused = call(tmp_path, "tell", search["id"], 4, "score=nan", "f1=1")
    assert "metrics.score: it must be a finite number" in refused.stderr
    ended = printed(tmp_path, "tell", search["id"], 4, "--failed", "=Out of memory")
    assert (ended["status"], [trial["number"] for trial in ended["front"]]) == ("finished", [1, 2])
    assert ended["best"]["params"] == asked[ended["best"]["trial"] - 1]["params"]

    rows = list(csv.DictReader(call(tmp_path, "trials", search["id"]).stdout.splitlines()))
    assert [(row["number"], row["unmet"]) for row in rows[1:3]] == [("2", ""), ("3", "f1>=0.2")]
    assert (rows[3]["error"], rows[3]["params.optimiser"]) == (
        "'=Out of memory",
        asked[3]["params"]["optimiser"],
    )
    assert "Front: trial" in call(tmp_path, "show", search["id"]).stdout
