"""A search is found by its id, its name, or the start of its id."""

import json
from contextlib import closing

import pytest

from rewardtune import ApiError, Client, SearchRequest, TellRequest
from rewardtune.search_service.errors import ConflictError
from rewardtune.search_service.store import searches
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.store.naming import find_search_id
from tests.support.in_process import call


def external(client, name):
    return client.launch(SearchRequest(external=True, metrics=["cider", "bleu4"], name=name))


@pytest.mark.parametrize("name", ["lr 1e-4, run #2?", "x/trials/1", "50%2F50 é", "estimate"])
def test_every_route_takes_a_name_of_any_text(server, name):
    with Client(server.url, server.token) as client:
        search = external(client, name)
        assert client.search(name).id == client.search(search.id[:7]).id == search.id
        [asked] = client.ask(name)
        assert client.tell(name, asked.trial, TellRequest(metrics={"score": 2})).id == search.id
        assert next(client.trials(name)).score == 2
        assert list(client.rounds(name))
        assert client.trial_log(name, 1).text == ""
        assert client.cancel(name).status == "cancelled"
        assert client.resume(name).status == "waiting"
        client.cancel(name)
    assert json.loads(call(server.home, "show", name, "--json").stdout)["id"] == search.id


def test_a_name_of_two_searches_lists_both(server):
    with Client(server.url, server.token) as client:
        twins = [external(client, "twin").id for _ in range(2)]
        with pytest.raises(ApiError, match=f"any of 2 searches: {twins[1]} 'twin'.*{twins[0]}"):
            client.cancel("twin")
        assert [client.search(twin).status for twin in twins] == ["waiting"] * 2
        list(map(client.cancel, twins))


def test_an_id_comes_before_a_name_and_a_name_before_a_prefix(server, tmp_path):
    with Client(server.url, server.token) as client:
        like = client.cancel(external(client, None).id)
    with closing(Database(tmp_path / "db")) as database, database.write() as db:
        for search_id, name in (("abcde1", None), ("abcde2", "abcde1"), ("fghij3", "abcd")):
            searches.create(db, name, like.plan, like, [], search_id)
        meant = {"abcde1": "abcde1", "abcd": "fghij3", "fghi": "fghij3"}
        meant |= dict.fromkeys(("", "fgh", "%", "abcde_"))
        assert {text: find_search_id(db, text) for text in meant} == meant
        with pytest.raises(ConflictError, match=r"abcde2 'abcde1' \(waiting, .*\), abcde1 \("):
            find_search_id(db, "abcde")
