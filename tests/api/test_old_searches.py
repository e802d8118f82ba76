"""Searches with real training, in a restored home folder, after `gc`, and under later code."""

import io
import json
import zipfile
from pathlib import Path

import pytest

from rewardtune import SearchRequest
from tests.support.in_process import call, opened
from tests.support.server import Server, run, until

GRID = {
    "base": "phantoms",
    "strategy": "grid",
    "metrics": ["bleu4", "cider"],
    "max_weight": 2,
    "recipe": {"steps": 2},
    "seed": 14,
}
# As `sitecustomize`, each reaches every process of a command or server.
LATER_CODE = {
    "training": "import rewardtune.trainer.settings as m; m.TRAINING_VERSION += 1",
    "labeller": "import rewardtune.trainer.clinical.rules as m; m._CODE_VERSION += 1",
    "blend": "import rewardtune.search_service.runners.versions as m; m.BLEND_VERSION += 1",
    "evaluation": "import rewardtune.trainer.metrics.names as m; m.EVALUATION_VERSION += 1",
}


@pytest.fixture(scope="module")
def grid(server):
    return server.search(**GRID)


@pytest.fixture(scope="module")
def blended(server, grid):
    return server.search(**GRID, blend=True)


@pytest.fixture
def restored(server, blended, tmp_path):
    """A server, not yet started, on a backup of the shared one's home folder."""
    yield (copy := Server.from_backup_of(server, tmp_path, cpus=1))
    copy.stop()


@pytest.fixture
def change(tmp_path, monkeypatch):
    def install(name):
        (folder := tmp_path / name).mkdir()
        (folder / "sitecustomize.py").write_text(LATER_CODE[name])
        monkeypatch.setenv("PYTHONPATH", str(folder))

    return install


def exported_scores(server, search):
    response = server.http.get("/export", params={"model": search["id"]})
    assert response.is_success, response.text
    return json.loads(zipfile.ZipFile(io.BytesIO(response.content)).read("scores.json"))


def test_a_restored_answer_names_the_restored_folder(restored, blended):
    search = json.loads(call(restored.home, "show", blended["id"], "--json").stdout)
    for answer in (search["best"], search["best_blend"]):
        assert Path(answer["model"]).parent == restored.home / "models"
        assert Path(answer["model"], "model.safetensors").exists()


@pytest.mark.parametrize("name", ["training", "labeller", "blend"])
def test_a_search_does_not_go_on_under_other_versions(restored, blended, change, name):
    change(name)
    done = run(restored.home, "extend", blended["id"], "--confirm", 2)
    assert done.returncode != 0
    assert f"has changed its {name} (version " in done.stderr


def test_scores_of_two_evaluation_versions_never_meet(server, restored, grid, change):
    interrupted = restored.start().post("/searches", **GRID | {"recipe": {"steps": 10**6}})
    restored.stop()
    change("evaluation")
    restored.start()
    route = f"/searches/{grid['id']}"
    refusal = restored.http.post(f"{route}/extend", json={"confirm": 2})
    assert refusal.status_code == 409
    cause = refusal.json()["detail"]
    assert "has changed its evaluation" in cause
    assert restored.wait(interrupted["id"])["error"] == restored.get(route)["outdated"] == cause
    assert exported_scores(restored, grid) == exported_scores(server, grid)
    assert restored.get(f"{route}/trials/1/reports")

    anew = restored.search(**GRID | {"strategy": "greedy"})
    assert anew["cost"]["trained"] == 0
    assert anew["baselines"]["constant_report"] == grid["baselines"]["constant_report"]
    _, row = restored.get("/comparison", ids=f"{grid['id']},{anew['id']}")["searches"]
    assert "evaluation version differs" in row["not_comparable"]
    assert row["grid"]["state"] == "not run"


def test_a_winner_stays_usable_after_its_extension_is_cancelled(restored, grid):
    server = restored.start()
    # An objective by which the first trial, and so the winner, will lose its lead.
    first, *others = (t["score"] for t in server.get(f"/searches/{grid['id']}/trials"))
    objective = {"score": 1 if first < max(others) else -1}
    search = server.search(**GRID, max_trials=1, objective=objective)
    route, before = f"/searches/{search['id']}", exported_scores(server, search)
    server.post(f"{route}/extend", max_trials=3, confirm=100)
    until(lambda: server.get(route)["cost"]["reused"] >= 3)
    assert exported_scores(server, search) == before
    assert server.post(f"{route}/cancel")["best"] == search["best"]
    call(server.home, "gc", "--yes").check_returncode()
    assert exported_scores(server, search) == before


def test_an_estimate_counts_the_checkpoints_that_were_removed(restored, grid):
    def trainings(**changes):
        with opened(restored.home) as client:
            estimate = client.estimate(SearchRequest(**GRID | changes))
        return estimate.fewest_trainings, estimate.most_trainings

    wider = {"recipe": {"steps": 2, "beam": 2}}
    assert trainings(**wider) == (0, 0)
    call(restored.home, "gc", "--yes").check_returncode()
    assert trainings(**wider) == (2, 2)
    # Scores are kept, and only the winner needs its checkpoint.
    assert trainings(objective={"bleu1": -1}) == (0, 1)
    # New blends need both experts again.
    assert trainings(blend=True, max_weight=3)[0] == 2
