"""What extending is said to cost is what it then costs. The test runs the trials itself."""

import json

import pytest

from tests.support.in_process import call


def run_to_its_end(server, route):
    """Returns how many trials that took."""
    count = 0
    while asked := server.post(f"{route}/ask"):
        (trial,) = asked
        # The seeds disagree, so that a confirmation uses all of them.
        score = trial["weights"]["a"] * (1 if trial["seed"] % 2 == 0 else -1)
        server.post(f"{route}/trials/{trial['trial']}/tell", metrics={"score": score})
        count += 1
    return count


@pytest.mark.parametrize(
    ("launched", "extensions"),
    [
        (
            {"strategy": "grid", "max_trials": 2},
            [({"max_trials": 5}, 3, 3), ({"confirm": 3}, 0, 6), ({"confirm": 4}, 0, 2)],
        ),
        (
            {"strategy": "guided", "max_trials": 3, "weight": {"a": "1..2"}},
            [({"max_trials": 4}, 1, 1)],
        ),
        ({"strategy": "greedy"}, [({"max_trials": 50}, 0, 0), ({"confirm": 2}, 0, 4)]),
    ],
)
def test_an_extension_counts_only_what_is_still_to_do(server, launched, extensions):
    search = server.post("/searches", external=True, metrics=["b", "a"], max_weight=3, **launched)
    route = f"/searches/{search['id']}"
    run_to_its_end(server, route)
    for budget, *bounds in extensions:
        before = server.get(route)
        estimate = server.post(f"{route}/extend/estimate", **budget)
        assert [estimate["fewest_trainings"], estimate["most_trainings"]] == bounds
        assert server.get(route) == before
        server.post(f"{route}/extend", **budget)
        assert run_to_its_end(server, route) == estimate["most_trainings"]


def test_the_command_gives_the_estimate_or_the_refusal(server):
    search = server.post("/searches", external=True, metrics=["a"], strategy="grid", max_trials=2)
    run_to_its_end(server, f"/searches/{search['id']}")
    extend = server.home, "extend", search["id"], "--dry-run", "--max-trials"
    assert json.loads(call(*extend, 3, "--json").stdout)["most_trainings"] == 1
    assert "must exceed the search's present 2 trials" in call(*extend, 2).stderr
    assert server.get(f"/searches/{search['id']}")["status"] == "finished"
