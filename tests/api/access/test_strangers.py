"""Other sites' pages and readers of logs get nothing."""

import socket

import httpx
import psutil
import pytest

from tests.support.server import run
from tests.support.tables import peaked_table


def test_the_server_listens_on_loopback_alone(guarded):
    sockets = psutil.Process(guarded.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(
    "host", ["localhost:9000", "[::1]:8000", "192.0.2.7", "lab.example", "LAB.example:443"]
)
def test_addresses_and_allowed_names_are_served(guarded, host):
    assert guarded.http.get("/searches", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["evil.example", "localhost.evil.example", "lab.example.evil.example", "[", ""]
)
def test_another_name_is_refused_even_with_the_token(guarded, host):
    for path in ("/", "/openapi.json", "/api/v1/health", "/api/v1/searches"):
        response = guarded.http.get(guarded.url + path, headers={"Host": host})
        assert response.status_code == 400
        assert "--allow-host" in response.json()["detail"]


@pytest.mark.parametrize(
    "origin", ["https://evil.example", "http://127.0.0.1:1", "http://lab.example:81", "null", ""]
)
def test_another_sites_page_is_refused_even_with_the_token(guarded, origin):
    before = guarded.get("/searches")
    for method in ("POST", "OPTIONS"):
        response = guarded.http.request(
            method, "/searches", json={"table": peaked_table()}, headers={"Origin": origin}
        )
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers
    assert guarded.get("/searches") == before


def test_the_servers_own_pages_are_served_through_a_proxy_too(guarded):
    for origin in (guarded.url, "https://lab.example"):
        assert guarded.http.get("/searches", headers={"Origin": origin}).status_code == 200


def test_no_reply_can_act_as_a_page_or_stay_in_a_cache(guarded, stranger):
    for response in (guarded.http.get("/searches"), stranger.get("/api/v1/searches")):
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert response.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    "path", ["//api/v1/searches", "/api/v1/health/../searches", "/api/%761/searches"]
)
def test_no_spelling_of_a_route_passes_without_the_token(guarded, path):
    with socket.create_connection(("127.0.0.1", guarded.port)) as connection:
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_the_token_is_in_no_log(guarded):
    guarded.search(table=peaked_table(), max_trials=2)
    guarded.http.get("/nothing", params={"token": guarded.token})
    with pytest.raises(httpx.HTTPStatusError):
        guarded.http.post("/searches", content="{").raise_for_status()
    refused = run(guarded.home, "list", token="s3cret with spaces")
    assert "token" in refused.stderr

    logs = [guarded.log, *filter(lambda path: path.is_file(), guarded.home.rglob("*"))]
    assert sum("logs" in path.parts for path in logs) >= 2
    assert [path for path in logs if b"s3cret" in path.read_bytes()] == []
    assert "s3cret" not in guarded.link + refused.stderr
