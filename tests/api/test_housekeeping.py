"""Filtering, renaming, deleting and resuming, through the commands and the client."""

import json
import os
import pty
import subprocess
from contextlib import closing, suppress
from dataclasses import replace
from importlib.metadata import version

import pytest

from rewardtune import ApiError, Client, SearchRequest
from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.workshops import workshop_of
from rewardtune.search_service.schemas.requests import Budget
from rewardtune.search_service.store import assets
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.tracking.records import Record
from rewardtune.trainer.storage.files import write_json
from tests.support.in_process import call, opened
from tests.support.releases import Release
from tests.support.server import COMMAND, PATIENCE, environment, until
from tests.support.tables import peaked_table


@pytest.fixture
def client(server):
    with Client(server.url, server.token) as client:
        yield client


@pytest.fixture
def home(tmp_path):
    return Release("0.1.0", tmp_path).home


def names_in(home, *filters):
    listed = json.loads(call(home, "list", *filters, "--json").stdout)
    return [each["name"] for kind in listed.values() for each in kind]


def test_the_version_is_the_installed_one(tmp_path):
    assert call(tmp_path, "--version").stdout == f"rewardtune {version('rewardtune')}\n"


def test_lists_are_filtered_before_they_are_paged(home):
    assert call(home, "rename", "search", "f42d", "Größe 100%").returncode == 0
    assert names_in(home, "GRÖSSE") == names_in(home, "%") == ["Größe 100%"]
    assert names_in(home, "tiny", "--status", "finished") == ["tiny", "blended", "trained"]
    assert "Nothing matches" in call(home, "list", "--status", "failed").stdout
    with opened(home) as client:
        page = client._send("GET", "/searches", params={"text": "phantoms ed", "offset": 2})
    assert [each["name"] for each in page.json()] == ["trained"]
    assert page.headers["X-Total-Count"] == "3"


def test_delete_says_what_goes_and_needs_a_yes(home):
    unasked = call(home, "delete", "search", "trained")
    assert unasked.returncode == 1
    assert "its list of trials" in unasked.stderr
    assert "Nothing was deleted" in unasked.stderr
    assert "no search 'cb0'" in call(home, "delete", "search", "cb0", "--yes").stderr
    before = len(list(home.glob("models/*/model.safetensors")))
    assert call(home, "delete", "search", "cb0d", "--yes", "--checkpoints").returncode == 0
    assert len(list(home.glob("models/*/model.safetensors"))) == before - 3
    assert "trained" not in names_in(home)


@pytest.mark.parametrize(("answer", "is_kept"), [(b"\n", True), (b"y\n", False)])
def test_on_a_terminal_delete_asks(server, client, answer, is_kept):
    search = client.cancel(client.launch(SearchRequest(external=True, metrics=["cider"])).id)
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as typed, os.fdopen(terminal) as stdin:
        typed.write(answer)
        command = [COMMAND, "delete", "search", search.id]
        options = {"capture_output": True, "text": True, "timeout": PATIENCE}
        done = subprocess.run(command, env=environment(server.home), stdin=stdin, **options)
    assert "every result that it was told" in done.stderr
    assert bool(list(client.searches(search.id))) == is_kept == bool(done.returncode)


def test_the_memo_answers_for_a_deleted_search_even_after_an_abandoned_backup(client):
    request = SearchRequest(table=peaked_table(31.0), max_trials=4)
    first = client.wait(client.launch(request))
    with closing(client.backup()) as pieces:
        next(pieces)

    def delete():
        with suppress(ApiError):
            return client.delete("search", first.id)

    until(delete)
    again = client.wait(client.launch(request))
    assert (again.cost.trained, again.cost.reused, again.best) == (0, 4, first.best)


def test_a_search_goes_on_after_its_base_and_dataset_are_renamed(server, client):
    small = {"metrics": ["cider", "bleu4"], "recipe": {"steps": 1}, "seed": 8181}
    request = SearchRequest(base="phantoms", name="a/b, c", max_trials=1, **small)
    search = client.wait(client.launch(request))
    try:
        for kind in ("base", "dataset"):
            client.rename(kind, "phantoms", f"{kind} #2?")
        search = client.wait(client.extend("a/b, c", Budget(max_trials=2)))
        assert (search.status, search.cost.trained) == ("finished", 2)
        [report] = server.get(f"/searches/{search.id}/trials/1/reports", limit=1)
        assert server.http.get(server.url + report["images"][0]).status_code == 200
        renamed = {"base": "base #2?", "name": None}
        twin = client.wait(client.launch(request.model_copy(update=renamed)))
        assert twin.cost.trained == 0
        comparison = client.compare(["a/b, c", twin.id[:8], search.id])
        assert [each.id for each in comparison.searches] == [search.id, twin.id]
        assert comparison.comparable
        assert client.export_model("a/b, c")
        assert client.export_model("a/b, c/2")
    finally:
        for kind in ("base", "dataset"):
            client.rename(kind, f"{kind} #2?", "phantoms")


@pytest.mark.parametrize("kind", ["base", "dataset"])
def test_cancelled_work_is_resumed_and_removed(server, client, kind):
    like = getattr(client, kind)("phantoms")
    if kind == "base":
        quick = {"settings": replace(like.settings, epochs=1, width=8), "summary": None}
    else:
        quick = {"dry_run": True, "content_id": None, "report": None}
    with closing(Database(server.home / "rewardtune.db")) as database, database.write() as db:
        halted = like.model_copy(update={"name": "halted", "status": "queued", **quick})
        assets.save(db, halted)
        if kind == "base":  # As if it had made a model, which went with a base of the same content.
            record = Record(seconds=1, summary=replace(like.summary, content_id="deleted"))
            workshop = workshop_of(db, Home(server.home), halted)
            write_json(Record.path(workshop), record.model_dump(mode="json"))
    assert "is cancelled" in call(server.home, "cancel", kind, "halted").stdout
    resumed = json.loads(call(server.home, "resume", kind, "halted", "--json").stdout)
    assert resumed["status"] == "finished"
    assert resumed["summary" if kind == "base" else "report"]
    assert "has finished" in call(server.home, "resume", kind, "halted").stderr
    client.delete(kind, "halted")
    with pytest.raises(ApiError, match=f"no {kind} named 'halted'"):
        getattr(client, kind)("halted")
