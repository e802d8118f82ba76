"""What the printed link's code and a browser's key are good for, and for how long."""

import time

from rewardtune.api.http.sign_in import LINK_MINUTES, Sessions


def send(client, method, route, secret):
    return client.request(method, f"/api/v1{route}", headers={"Authorization": f"Bearer {secret}"})


def test_the_printed_code_buys_one_key_and_nothing_else(guarded, stranger):
    code = guarded.link.partition("#code=")[2]
    assert send(stranger, "GET", "/searches", code).status_code == 401
    assert send(stranger, "POST", "/session", "wrong").status_code == 401
    assert stranger.post("/api/v1/session").status_code == 401
    reply = send(stranger, "POST", "/session", code)
    assert send(stranger, "GET", "/searches", reply.json()["key"]).status_code == 200
    assert "set-cookie" not in reply.headers
    assert send(stranger, "POST", "/session", code).status_code == 401


def test_signing_out_ends_that_key_alone_and_a_key_buys_no_other(guarded, stranger):
    one, other = (guarded.post("/session")["key"] for _ in range(2))
    assert send(stranger, "POST", "/session", one).status_code == 401
    for secret in (one, one, guarded.token):
        assert send(stranger, "DELETE", "/session", secret).status_code == 204
    replies = [send(stranger, "GET", "/searches", each) for each in (one, other, guarded.token)]
    assert [reply.status_code for reply in replies] == [401, 200, 200]


def test_the_printed_code_expires(tmp_path, monkeypatch):
    sessions = Sessions("token", tmp_path)
    code = sessions.offer_link().partition("=")[2]
    later = time.time() + 60 * LINK_MINUTES
    monkeypatch.setattr(time, "time", lambda: later)
    assert sessions.begin(code) is None


def test_a_key_outlasts_a_restart_but_not_signing_out_or_a_new_token(tmp_path):
    sessions = Sessions("token", tmp_path)
    kept, ended = sessions.begin("token"), sessions.begin("token")
    sessions.end(ended)
    restarted, (file,) = Sessions("token", tmp_path), tmp_path.iterdir()
    assert list(map(restarted.admits, (kept, ended, file.name, ""))) == [True, False, False, False]
    assert not Sessions("another", tmp_path).admits(kept)


def test_a_home_that_cannot_be_written_still_signs_in_and_out(tmp_path):
    (tmp_path / "file").touch()
    sessions = Sessions("token", tmp_path / "file" / "sessions")
    key = sessions.begin("token")
    assert sessions.admits(key)
    sessions.end(key)
    assert not sessions.admits(key)
