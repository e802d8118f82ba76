"""A request that is sent again with its key, as after a lost reply, starts nothing."""

import pytest

from rewardtune.api.client import ApiError, Client
from rewardtune.search_service.schemas.assets import DatasetRequest
from rewardtune.search_service.schemas.requests import BaseRequest, SearchRequest


@pytest.fixture
def client(server):
    with Client(server.url, server.token) as connected:
        yield connected


def test_a_search_is_one_only_for_the_same_request_and_key(client):
    request, other = (SearchRequest(external=True, metrics=["again"], seed=n) for n in (0, 1))
    first = client.launch(request, "a").id
    assert client.launch(request, "a").id == first
    others = (request, "b"), (request, None), (other, "a")
    assert len({first, *(client.launch(*each).id for each in others)}) == 4


def test_a_dataset_or_base_is_not_made_again_even_if_it_has_stopped(client, server, phantom_files):
    dataset = DatasetRequest(name="repeated", path=phantom_files, preset="demo", dry_run=True)
    base = BaseRequest(name="repeated", dataset="phantoms")
    for kind, start, request in (
        ("datasets", client.add_dataset, dataset),
        ("bases", client.pretrain, base),
    ):
        first = start(request, "a")
        server.post(f"/{kind}/repeated/cancel")
        assert start(request, "a").created_at == first.created_at
        server.post(f"/{kind}/repeated/rename", name="renamed-since")
        assert start(request, "a").name == "renamed-since"
        server.http.delete(f"/{kind}/renamed-since").raise_for_status()
    with pytest.raises(ApiError, match="already a base"):
        client.pretrain(BaseRequest(name="phantoms", dataset="phantoms"), "a")
