"""Neither a request nor a file of weights gets code to run."""

import os

import pytest
import torch


class Payload:
    def __init__(self, trace):
        self.trace = trace

    def __reduce__(self):
        return os.mkdir, (str(self.trace),)


@pytest.mark.parametrize("name", ["local-dir:{inside}", "hf-hub:someone/model", "../model"])
@pytest.mark.parametrize("prefix", ["", "timm/"])
def test_a_backbone_is_one_of_timms_own(guarded, inside, prefix, name):
    recipe = {"backbone": prefix + name.format(inside=inside)}
    # There is no dataset at the path, so even a name that passed would fetch nothing.
    body = {"name": "x", "path": str(inside / "nothing"), "recipe": recipe}
    assert "backbone must be" in guarded.http.post("/datasets", json=body).json()["detail"]


def test_a_runner_is_a_name_from_the_settings_and_never_an_import(guarded):
    for route in ("/searches", "/searches/estimate"):
        response = guarded.http.post(route, json={"runner": "examples.own_trainer:runner"})
        assert response.status_code == 404
        assert "REWARDTUNE_RUNNERS" in response.json()["detail"]


def test_a_pickle_in_place_of_weights_is_not_loaded(server, tmp_path):
    base = server.get("/bases/phantoms")["summary"]["content_id"]
    weights = server.home / "models" / base / "model.safetensors"
    real = weights.rename(tmp_path / "real")
    try:
        torch.save(Payload(tmp_path / "trace"), weights)
        # No reports are kept for this beam, so the model has to be loaded.
        response = server.http.post("/evaluate", json={"model": "phantoms", "beam": 7})
    finally:
        real.replace(weights)
    assert response.status_code == 422
    assert base in response.json()["detail"]
    assert not (tmp_path / "trace").exists()
