"""Retrieval on a dataset that was stored without it, and users' own features and backbones."""

import io
import json
import zipfile

import numpy as np
import pytest
from pydantic import ValidationError

from rewardtune.search_service.settings import Settings
from tests.support.in_process import call
from tests.support.releases import Release
from tests.support.server import Server
from tests.trainer.data.made_up import SETTINGS, look, write_manifest
from tests.trainer.test_own_features import save_backbone


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("retrieval")


@pytest.fixture(scope="module")
def old(folder):
    backbones = json.dumps({"mine": str(folder / "backbone")})
    with Server(Release("0.1.0", folder).home, cpus=1, backbones=backbones) as server:
        yield server


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return write_manifest(tmp_path_factory.mktemp("source"))


def test_a_stored_dataset_gets_retrieval_wherever_baselines_appear(old):
    base = next(each for each in old.get("/bases") if each["status"] == "finished")
    route = f"/datasets/{base['dataset']}"
    assert old.get(route)["retrieval"] is None
    request = {"base": base["name"], "weights": {"cider": 1}, "recipe": {"steps": 1}}
    search = old.wait(old.post("/train", **request)["id"])
    assert search["error"] is None
    retrieval = search["baselines"]["retrieval"]
    assert retrieval.pop("collapsed_on") == []
    assert search["baselines"]["retrieval_score"] == retrieval["validation"]["score"]
    assert retrieval["test"]["distinct_reports"] > 1
    assert old.get(route)["retrieval"] == retrieval
    assert "Retrieval, validation" in call(old.home, "show", search["id"]).stdout

    evaluated = old.post("/evaluate", model=search["id"], split="test")
    gain = search["best"]["test"]["score"] - retrieval["test"]["score"]
    assert evaluated["retrieval"]["gain"]["score"]["value"] == pytest.approx(gain, abs=1e-9)
    archive = zipfile.ZipFile(io.BytesIO(old.http.get(f"/export?model={search['id']}").content))
    assert json.loads(archive.read("scores.json"))["retrieval"] == retrieval


def test_given_features_are_imported_and_a_study_without_any_is_left_out(old, manifest, folder):
    lacking, *others = (each.study.id for each in look(manifest).kept)
    random = np.random.default_rng(0)
    np.savez(file := folder / "features.npz", **{study: random.random((3, 5)) for study in others})
    command = ["data", "add", "given", manifest, "--features", file, "--min-word-count", 1]
    assert f"no features: 1\n  {lacking}:" in call(old.home, *command, "--dry-run").stdout
    assert "Retrieval scores" in call(old.home, *command).stdout
    assert old.get("/datasets/given")["settings"]["backbone"] == "given-features"


def test_a_registered_backbone_is_offered_and_used_by_its_name(old, manifest, folder):
    save_backbone(folder / "backbone")
    assert old.get("/choices")["backbones"] == ["mine"]
    recipe = vars(SETTINGS) | {"backbone": "mine"}
    old.post("/datasets", name="seen", path=str(manifest), recipe=recipe)
    dataset = old.wait_for("/datasets/seen")
    assert (dataset["error"], dataset["settings"]["backbone"]) == (None, "mine")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"recipe": {"backbone": "other"}}, "no backbone named 'other' (registered: 'mine')"),
        ({"recipe": {"backbone": "given-features"}}, "no backbone named"),
        ({"recipe": {"backbone": "someone/model"}}, "backbone must be"),
        ({"recipe": {"backbone": "mine"}, "features": "f.npz"}, "give only one"),
        ({"features": "absent.npz"}, "absent.npz does not exist"),
    ],
)
def test_what_cannot_be_imported_is_refused_at_once(old, manifest, fields, cause):
    reply = old.http.post("/datasets", json={"name": "bad", "path": str(manifest), **fields})
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


@pytest.mark.parametrize("backbones", [{"patches": "a/b"}, {"a/b": "a/b"}, {"mine": "./model"}])
def test_a_backbone_needs_a_free_name_and_a_place_that_any_process_finds(backbones):
    with pytest.raises(ValidationError, match="backbones"):
        Settings(backbones=backbones)
