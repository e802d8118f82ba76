"""Schemathesis, seeded, gets no 5xx out of any route."""

from contextlib import nullcontext, suppress

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from tests.support.server import PATIENCE
from tests.support.tables import peaked_table

EXAMPLES = 10
# Each request that these accept starts a process.
EXAMPLES_OF_SLOW = {
    "POST /api/v1/score": 2,
    "POST /api/v1/score/paired": 2,
    "GET /api/v1/searches/{search_id}/report": 1,
}


def fuzz(server, operations, known):
    """`known` gives real values for the path's parameters, so that requests get past a 404."""
    statuses = set()
    for operation in operations:
        for mode in GenerationMode:

            @settings(
                max_examples=EXAMPLES_OF_SLOW.get(operation.label, EXAMPLES),
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(operation.as_strategy(generation_mode=mode))
            def answers(case):
                parameters = case.path_parameters or {}
                parameters |= {name: known[name] for name in parameters.keys() & known}
                headers = {"Authorization": f"Bearer {server.token}"}
                response = case.call(headers=headers, timeout=PATIENCE, proxies={"http": ""})
                assert response.status_code < 500, case.as_curl_command()
                statuses.add(response.status_code)

            # A route that takes any text, or nothing, has no wrong input.
            with suppress(Unsatisfiable) if mode.is_negative else nullcontext():
                answers()
    return statuses


def operations_of(server):
    schema = schemathesis.openapi.from_dict(server.get(f"{server.url}/openapi.json"))
    schema.config.update(base_url=server.url)
    schema.config.generation.update(with_security_parameters=False)
    return [result.ok() for result in schema.get_all_operations()]


def reads(operation):
    return operation.method == "get" and not operation.path.endswith("/backup")


def test_reading_real_work(server):
    search = server.search(table=peaked_table(11.0), max_trials=4)
    known = {"search_id": search["id"], "name": "phantoms"}
    assert fuzz(server, filter(reads, operations_of(server)), known) >= {200, 404, 422}


def test_changing_things(guarded):
    """This server has no base, and no path that could be guessed, so nothing trains."""
    search = guarded.search(table=peaked_table(), max_trials=4)
    changing = [operation for operation in operations_of(guarded) if not reads(operation)]
    changing.sort(key=lambda operation: operation.method == "delete")  # The others need the search.
    statuses = fuzz(guarded, changing, {"search_id": search["id"]})
    assert statuses >= {200, 404, 409, 422}
