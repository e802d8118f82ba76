"""Rewards of a user's own in searches and evaluations, through a real server and real Ray."""

import json
import shutil

import pytest
from pydantic import ValidationError

from rewardtune.search_service.settings import Settings
from tests.support.in_process import call
from tests.support.server import Server

# As RadEval makes them. It notes each import, and pays for short reports.
MINE = """
import pathlib
with pathlib.Path(__file__).with_name("imports").open("a") as file:
    file.write(".")

def brevity(completions, **kwargs):
    pairs = zip(completions, kwargs["ground_truth"])
    return [-len(report.split()) / len(reference.split()) for report, reference in pairs]

def broken(reports, references):
    raise MemoryError("the GPU is full")

def unversioned(reports, references): ...

brevity.version = broken.version = "1"
"""
REWARDS = {name: f"mine:{name}" for name in ("brevity", "broken", "unversioned")}
SHORT = {"base": "phantoms", "recipe": {"steps": 6}}
CIDER = {"weight": {"cider": [1]}, "strategy": "grid"}


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    file = tmp_path_factory.mktemp("rewards") / "mine.py"
    file.write_text(MINE)
    return file


@pytest.fixture(scope="module")
def server(module, phantom_home):
    home = shutil.copytree(phantom_home, module.with_name("home"))
    server = Server(home, cpus=1, rewards=json.dumps(REWARDS))
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(module.parent))
            server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="module")
def plain(server, module):
    imports = module.with_name("imports")
    imports.write_text("")
    search = server.search(**SHORT, **CIDER)
    assert imports.read_text() == ""
    return search


def weighing(server, **request):
    weight = {"cider": [1], "brevity": [0, 50]}
    return server.search(
        **SHORT, weight=weight, strategy="grid", objective={"brevity": 1}, **request
    )


@pytest.fixture(scope="module")
def weighed(server, plain):
    return weighing(server, require=["brevity>=-9"], front=["score", "brevity"])


def trials(server, search):
    return server.get(f"/searches/{search['id']}/export")["trials"]


def test_it_is_trained_for_and_judged_by_and_other_trials_keep_their_keys(server, plain, weighed):
    without, with_it = trials(server, weighed)
    assert without["key"] == plain["best"]["model_key"]
    assert (plain["best"]["validation"]["own_rewards"], weighed["cost"]["trained"]) == (None, 1)
    assert with_it["score"] == with_it["validation"]["own_rewards"]["brevity"] > without["score"]
    assert with_it["number"] in [trial["number"] for trial in weighed["front"]]
    assert weighed["best"]["test"]["own_rewards"]["brevity"] < 0
    assert weighed["baselines"]["constant_report_score"] < 0
    assert "brevity" in call(server.home, "show", weighed["id"]).stdout


def test_an_evaluation_gives_it_intervals(server, weighed):
    found = server.post("/evaluate", model=weighed["id"])
    interval = found["metrics"]["brevity"]
    assert interval["low"] < interval["value"] == pytest.approx(weighed["best"]["score"])
    gain = weighed["best"]["score"] - weighed["baselines"]["base_score"]
    assert found["base"]["gain"]["brevity"]["value"] == pytest.approx(gain)
    assert "brevity" in call(server.home, "evaluate", "phantoms", "--reward", "brevity").stdout


def test_a_new_version_retrains_what_weighs_it_and_no_search_spans_two(server, module, weighed):
    module.write_text(MINE.replace('"1"', '"2"').replace("[-len", "[-2 * len"))
    try:
        refused = server.http.post(f"/searches/{weighed['id']}/extend", json={"confirm": 2})
        again = weighing(server)
    finally:
        module.write_text(MINE)
    assert refused.status_code == 409
    assert "reward brevity is now at version 2" in refused.json()["detail"]
    (old, old_weighed), (new, new_weighed) = trials(server, weighed), trials(server, again)
    assert (new["key"], new["score"]) == (old["key"], pytest.approx(2 * old["score"]))
    assert new_weighed["key"] != old_weighed["key"]
    compared = server.get("/comparison", ids=f"{weighed['id']},{again['id']}")["searches"]
    assert "reward brevity differs" in compared[1]["not_comparable"]


def test_the_preview_predicts_it_and_guides_a_search_by_it(server, weighed):
    route, fixed = "/datasets/phantoms/preview", {"fixed": {"cider": 1}}
    assert server.get(route)["own_rewards"] == list(REWARDS)
    space = {"weight": {"brevity": [0, 50]}, "objective": {"brevity": 1}, **fixed}
    best, other = server.post(route, **space)["top"]
    assert best["weights"] == {"cider": 1, "brevity": 50}
    assert 0 > best["objective"] > other["objective"] == pytest.approx(-1, abs=0.2)
    [point] = server.post(f"{route}/points", points=[best["weights"]])["points"]
    assert point["metrics"] == pytest.approx(best["metrics"], abs=1e-5)

    guided = server.search(**SHORT, **space, preview=True)
    assert (guided["plan"]["preview"]["left_out"], guided["cost"]["trained"]) == ([], 0)
    assert all(trial["objective"] < 0 for trial in guided["preview"]["trials"])


def test_the_forms_offer_it(server):
    choices = server.get("/choices")
    assert {"name": "brevity", "title": "brevity", "default": False} in choices["rewards"]
    assert "brevity" in choices["objectives"]


def test_its_error_is_the_searchs(server, plain):
    search = server.wait(server.post("/searches", **SHORT, **CIDER, objective={"broken": 1})["id"])
    assert search["status"] == "failed"
    assert "The reward broken failed. Out of memory. the GPU is full" in search["error"]


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("/searches", {"metrics": ["unversioned"]}, "Its attribute version: it must be given"),
        ("/searches", {"metrics": ["mine"]}, "'unversioned', not 'mine'"),
        ("/searches", {"metrics": ["mine:brevity"]}, "must match the pattern"),
        ("/evaluate", {"reward": ["cider"]}, "reward.0: choose from 'brevity'"),
    ],
)
def test_only_registered_and_versioned_rewards_can_be_named(server, route, body, cause):
    subject = {"base" if route == "/searches" else "model": "phantoms"}
    refused = server.http.post(route, json=subject | body)
    assert (refused.status_code, cause in refused.json()["detail"]) == (422, True), refused.text


@pytest.mark.parametrize("name", ["cider", "score", "image_gain", "steps", "a b"])
def test_a_name_that_means_something_else_cannot_be_registered(name):
    with pytest.raises(ValidationError, match="rewards"):
        Settings(rewards={name: "mine:brevity"})
