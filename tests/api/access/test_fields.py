"""No route answers as if a field had not been sent."""

import re

import pytest

REPORTS = "/searches/1/trials/1/reports"


def test_every_route_refuses_a_query_field_that_it_lacks(guarded):
    paths = guarded.get(f"{guarded.url}/openapi.json")["paths"]
    routes = [(method, re.sub("{.*?}", "1", path)) for path in paths for method in paths[path]]
    assert ("get", f"/api/v1{REPORTS}") in routes
    for method, path in routes:
        reply = guarded.http.request(method, guarded.url + path, params={"unheard": "of"})
        assert reply.status_code == 422, path
        assert "no query field 'unheard'" in reply.json()["detail"]


def test_every_documented_query_field_is_known(guarded):
    for path, methods in guarded.get(f"{guarded.url}/openapi.json")["paths"].items():
        for method, route in methods.items():
            fields = {p["name"]: 1 for p in route.get("parameters", []) if p["in"] == "query"}
            if fields:
                url = guarded.url + re.sub("{.*?}", "1", path)
                assert "query field" not in guarded.http.request(method, url, params=fields).text


@pytest.mark.parametrize(
    ("query", "detail"),
    [
        ("split=test", "This route has no query field 'split'. It takes offset, limit."),
        ("limit=1&split", "This route has no query field 'split'. It takes offset, limit."),
        ("limit=1&limit=2", "The query field 'limit' is given 2 times. Give it once."),
    ],
)
def test_the_refusal_names_the_field(guarded, query, detail):
    assert guarded.http.get(f"{REPORTS}?{query}").json() == {"detail": detail}


@pytest.mark.parametrize(
    ("second", "cause"), [("laterl", "no form field 'laterl'"), ("frontal", "given 2 times")]
)
def test_no_uploaded_image_is_dropped(guarded, second, cause):
    files = [("frontal", b"one"), (second, b"other")]
    reply = guarded.http.post("/generate", data={"model": "any"}, files=files)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]
