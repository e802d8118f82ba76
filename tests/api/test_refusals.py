"""Bad input gets a 4xx that names the field and the cause, and changes nothing."""

import re

import httpx
import pytest

from rewardtune.api.http import examples
from rewardtune.search_service.home import Home
from tests.support.tables import peaked_table

BASE, TABLE = {"base": "phantoms"}, peaked_table()
BAD_SEARCHES = [
    ({}, 422, "either base or table"),
    ({**BASE, "table": TABLE}, 422, "either base or table"),
    ({"base": "nothing"}, 404, "no base named 'nothing'.*phantoms"),
    ({**BASE, "strategy": "best"}, 422, "strategy: .*'greedy'"),
    ({**BASE, "metrics": ["bleu5"]}, 422, "metrics.0: .*'bleu4'"),
    ({**BASE, "metrics": []}, 422, "metrics: .*at least 1"),
    ({**BASE, "metrics": ["cider", "cider"]}, 422, "metrics: .*twice"),
    ({**BASE, "max_weight": 0}, 422, "max_weight: it must be at least 1$"),
    ({**BASE, "max_weight": True}, 422, "max_weight: it must be a whole number$"),
    ({**BASE, "max_wieght": 3}, 422, "max_wieght: there is no such field"),
    ({**BASE, "max_trials": 0}, 422, "max_trials: "),
    ({**BASE, "seed": -1}, 422, "seed: "),
    ({**BASE, "confirm": 1}, 422, "confirm: "),
    ({**BASE, "objective": {"cider": 0}}, 422, "objective: "),
    ({**BASE, "metrics": ["cider"], "blend": True}, 422, "blend: .*two"),
    ({**BASE, "recipe": {"stepz": 3}}, 422, "recipe: .*'stepz'. Did you mean steps"),
    ({**BASE, "recipe": {"steps": "many"}}, 422, "recipe: steps: it must be a whole number"),
    ({**BASE, "recipe": {"smooth_rewards": True}}, 422, "^recipe: smooth_rewards needs a base"),
    ({**BASE, "recipe": {"steps": 0}}, 422, "recipe: steps must be at least 1"),
    ({**BASE, "recipe": {"steps": 10**400}}, 422, "recipe: steps must be a finite number"),
    ({**BASE, "strategy": "grid"}, 422, "max_trials: .*78125 combinations.*77995 new trainings"),
    ({**BASE, "strategy": "grid", "max_weight": 100}, 422, "max_trials: .*100000000000000 comb"),
    ({"table": []}, 422, "table: it has no rows"),
    ({"table": [{"cider": 1}]}, 422, "table: .*column named score"),
    ({"table": [{"score": 1}]}, 422, "table: .*weight columns"),
    ({"table": [{"cider": "x", "score": 1}]}, 422, "table: .*weight columns"),
    ({"table": [{"cider": -1, "score": 1}]}, 422, "table: row 1: cider: a weight must be 0, or"),
    ({"table": [TABLE[0], {"cider": 1, "score": 1}]}, 422, "table: row 2: bleu4 must be a number"),
    ({"table": [*TABLE, {**TABLE[0], "score": 9}]}, 422, "table: row 28 scores"),
    ({"table": TABLE[:-1]}, 422, "table: .*lacks {'bleu4': 3, 'cider': 3, 'meteor': 3}"),
    ({"table": TABLE, "confirm": 3}, 422, "confirm: not for a search of a table"),
]
BAD_REQUESTS = [
    *(("/searches", *case) for case in BAD_SEARCHES),
    ("/datasets", {"name": "x", "path": "/no/such/folder"}, 422, "path: .*/no/such/folder"),
    ("/datasets", {"name": "x", "path": "a\0b"}, 422, "path: .*null"),
    ("/datasets", {"name": "x", "path": "/x.csv", "features": "/no"}, 422, "^features: /no "),
    ("/datasets", {"name": "x", "path": __file__, "images": "/no"}, 422, "^images: .*/no: "),
    ("/datasets", {"name": "x", "path": __file__, "reports": "/"}, 422, "^reports: .*MIMIC"),
    ("/datasets", {"name": "a/b", "path": "."}, 422, "name: .*slash"),
    ("/datasets", {"name": "x", "path": ".", "recipe": {"epochs": 1}}, 422, "recipe: .*'epochs'"),
    ("/bases", {"name": "phantoms", "dataset": "phantoms"}, 409, "name: .*already"),
    ("/bases", {"name": "x", "dataset": "nothing"}, 404, "no dataset named 'nothing'"),
    ("/bases", {"name": "x", "dataset": "phantoms", "recipe": {"width": 7}}, 422, "recipe: width"),
    ("/searches/nothing/cancel", None, 404, "no search 'nothing'"),
    ("/searches/nothing/resume", None, 404, "no search 'nothing'"),
    ("/score", {"pairs": [{"reference": "a"}]}, 422, "pairs.0.candidate: "),
]


def everything(server):
    lists = [server.get(route) for route in ("/searches", "/datasets", "/bases")]
    return lists, sorted(server.home.glob("tables/*"))


@pytest.mark.parametrize(("route", "body", "status", "message"), BAD_REQUESTS)
def test_a_bad_request_is_refused(server, route, body, status, message):
    before = everything(server)
    response = server.http.post(route, json=body)
    assert response.status_code == status
    assert re.search(message, response.json()["detail"])
    assert everything(server) == before


@pytest.mark.parametrize(
    ("content", "content_type", "message"),
    [
        (
            '{"table": [{"cider": 1, "score": NaN}]}',
            "application/json",
            "table: .*column named score",
        ),
        ('{"base": ', "application/json", "not JSON"),
        ('{"base": "\\ud800"}', "application/json", "base: "),
        ('{"base": "phantoms", "recipe": {"learning_rate": NaN}}', "application/json", "recipe"),
        ('{"base": "phantoms"}', "application/x-www-form-urlencoded", "Content-Type"),
    ],
)
def test_a_malformed_body_is_refused(server, content, content_type, message):
    response = server.http.post(
        "/searches", content=content, headers={"Content-Type": content_type}
    )
    assert response.status_code == 422
    assert re.search(message, response.json()["detail"])


def test_max_trials_lets_a_large_search_through(server):
    estimate = server.post("/searches/estimate", **BASE, strategy="grid", max_trials=600)
    assert (estimate["refusal"], estimate["most_trials"]) == (None, 600)


@pytest.mark.parametrize("authorization", [None, "Bearer wrong", "Bearer ", "Basic {token}"])
def test_every_route_but_health_needs_the_token(server, authorization):
    headers = (
        {"Authorization": authorization.format(token=server.token).strip()} if authorization else {}
    )
    with httpx.Client(base_url=server.url, headers=headers, trust_env=False) as stranger:
        paths = stranger.get("/openapi.json").json()["paths"]
        statuses = {
            (method, path): stranger.request(method, re.sub("{.*?}", "1", path)).status_code
            for path, methods in paths.items()
            for method in methods
        }
    assert statuses.pop(("get", "/api/v1/health")) == 200
    assert len(statuses) > 20
    assert set(statuses.values()) == {401}


def test_only_the_owner_can_read_the_token_and_the_reports(server):
    files = [server.home / "token", *server.home.glob("*.db*"), *server.home.glob("*/*/*.json")]
    assert len(files) >= 5
    assert {file.stat().st_mode & 0o077 for file in files} == {0}


def test_an_emptied_token_file_gives_a_new_token(tmp_path):
    (tmp_path / "token").write_text("\n")
    assert len(Home.open(tmp_path).token()) > 40


def test_odd_text_is_refused_like_any_other(server):
    body, json = '{"name": "x", "path": "/x/\\udc80"}', {"Content-Type": "application/json"}
    assert server.http.post("/datasets", content=body, headers=json).status_code == 422
    route = f"/searches/{server.search(table=TABLE, max_trials=1)['id']}/trials"
    for sort in ("weights.\0x", 'weights."', "score; DROP TABLE trials"):
        assert server.http.get(route, params={"sort": sort}).status_code == 422


def test_the_documented_examples_are_accepted(server):
    for body in examples.SEARCHES.values():
        ours = body | BASE if "base" in body else body
        assert server.post("/searches/estimate", **ours)["refusal"] is None
    (pairs,) = examples.PAIRS.values()
    scores = server.post("/score", **pairs)
    assert scores["items"][0]["bleu1"] == pytest.approx(4 / 5)
