"""`gc` and `backup`, and searches that meet a checkpoint that is gone or damaged."""

import json
from pathlib import Path

import pytest

from tests.support.in_process import call
from tests.support.server import Server, run, until

GRID = {
    "base": "phantoms",
    "metrics": ["bleu4", "cider"],
    "max_weight": 2,
    "strategy": "grid",
    "recipe": {"steps": 2},
    "seed": 31,
}


@pytest.fixture(scope="module")
def copy(server, tmp_path_factory):
    """Restored from a backup that was taken in the middle of a search."""
    search = server.post("/searches", **GRID | {"recipe": {"steps": 10**6}}, max_trials=1)
    route = f"/searches/{search['id']}"
    until(lambda: any(trial["activity"] for trial in server.get(route)["running"]))
    restored = Server.from_backup_of(server, tmp_path_factory.mktemp("upkeep"), cpus=1)
    server.post(f"{route}/cancel")
    with restored:
        restored.interrupted = restored.get(route)
        restored.post(f"{route}/cancel")
        yield restored


def trials(server, search, stage="search"):
    return [t for t in server.get(f"/searches/{search['id']}/trials") if t["stage"] == stage]


def checkpoint(server, trial):
    return server.home / "models" / trial["key"] / "model.safetensors"


def collect(server):
    ids = [item["id"] for item in server.get("/garbage")["items"]]
    return server.post("/garbage/collect", ids=ids)


def test_a_backup_is_a_home_folder_without_the_token(server, copy):
    assert copy.interrupted["status"] == "running"
    assert copy.get("/bases/phantoms") == server.get("/bases/phantoms")
    assert copy.token != server.token
    archive = copy.home.with_suffix(".tar")
    assert archive.stat().st_mode & 0o077 == 0
    assert "exists" in call(server.home, "backup", archive).stderr


def test_gc_asks_and_keeps_every_score_and_answer(copy):
    grid = copy.search(**GRID)
    before = trials(copy, grid)
    listed = json.loads(call(copy.home, "gc", "--dry-run", "--json").stdout)

    def gc(answer):
        return run(copy.home, "gc", "--json", answer=answer)

    declined = gc("n\n")
    assert (declined.returncode, declined.stderr[:10]) == (1, "Would free")
    assert copy.get("/garbage") == listed
    assert json.loads(gc("y\n").stdout) == listed
    assert copy.get("/garbage") == {"bytes": 0, "items": []}
    kept = [trial["number"] for trial in before if checkpoint(copy, trial).exists()]
    assert kept == [grid["best"]["trial"]]
    assert trials(copy, grid) == before
    assert all(copy.get(f"/searches/{grid['id']}/trials/{n}/reports") for n in (1, 2, 3))
    assert copy.search(**GRID)["cost"]["seconds"] == 0


def test_a_removed_checkpoint_that_wins_is_trained_again(copy):
    request = GRID | {"seed": 32}
    grid = copy.search(**request)
    loser = next(t for t in trials(copy, grid) if t["number"] != grid["best"]["trial"])
    stale_list = [item["id"] for item in copy.get("/garbage")["items"]]
    collect(copy)

    again = copy.search(**request, fixed=loser["weights"])
    assert (again["cost"]["trained"], again["cost"]["reused"]) == (1, 0)
    assert again["cost"]["seconds"] > 0
    assert again["best"]["validation"] == loser["validation"]
    assert "another model" not in " ".join(again["notes"])
    assert checkpoint(copy, loser).exists()
    assert copy.post("/garbage/collect", ids=[*stale_list, "rewardtune.db"])["items"] == []


def test_a_checkpoint_that_comes_out_differently_is_owned_up_to(copy):
    request = GRID | {"seed": 33, "max_trials": 1}
    folder = Path(copy.search(**request)["best"]["model"])
    # As if other hardware had done the first training.
    record = json.loads((folder / "record.json").read_text())
    record["summary"]["reward_curve"][0]["value"] += 1e-6
    (folder / "record.json").write_text(json.dumps(record))
    (folder / "model.safetensors").unlink()
    assert "another model" in " ".join(copy.search(**request)["notes"])


def test_removed_experts_are_trained_again_only_for_new_blends(copy):
    request = GRID | {"seed": 34, "blend": True}
    first = copy.search(**request)
    collect(copy)
    assert not any(checkpoint(copy, trial).exists() for trial in trials(copy, first, "experts"))
    assert copy.search(**request)["cost"]["trained"] == 0
    wider = copy.search(**request | {"max_weight": 3})
    assert [trial["source"] for trial in trials(copy, wider, "experts")] == ["trained"] * 2
    assert wider["cost"]["blended"] == 7
    assert wider["best"]["test"]
    assert (Path(wider["best_blend"]["model"]) / "model.safetensors").exists()


def test_a_damaged_checkpoint_is_named_and_removing_it_mends_it(copy):
    request = GRID | {"seed": 35, "max_trials": 1}
    model = Path(copy.search(**request)["best"]["model"]) / "model.safetensors"
    model.write_bytes(model.read_bytes()[:-4] + b"oops")
    other_beam = copy.post("/searches", **request | {"recipe": {"steps": 2, "beam": 2}})
    assert f"{model} is damaged" in copy.wait(other_beam["id"])["error"]
    model.unlink()
    copy.post(f"/searches/{other_beam['id']}/retry")
    mended = copy.wait(other_beam["id"])
    assert (mended["status"], mended["cost"]["trained"]) == ("finished", 1)


def test_gc_spares_a_running_search_but_not_a_cancelled_one(copy):
    search = copy.post("/searches", **GRID | {"recipe": {"steps": 10**6 + 1}}, max_trials=1)
    (trial,) = until(lambda: trials(copy, search))
    folder = checkpoint(copy, trial).parent
    until(lambda: folder.exists() and any(folder.iterdir()))
    collect(copy)
    assert any(folder.iterdir())
    copy.post(f"/searches/{search['id']}/cancel")
    freed = [item["id"] for item in collect(copy)["items"] if item["kind"] != "log"]
    assert freed == [f"models/{trial['key']}"]
