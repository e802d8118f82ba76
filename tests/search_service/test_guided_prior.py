"""`guided` with a preview as its prior, at the sizes of real data."""

import numpy as np
import pytest

from benchmarks.driver import plan_in, play
from rewardtune.search_service.strategies.goal import Goal, Limit
from rewardtune.search_service.strategies.space import Space

pytestmark = pytest.mark.filterwarnings("error")

SPACE = Space(dict.fromkeys("abcde", (1, 2, 3, 4, 5)), scale_free=True)
NOISE = {"score": 0.02, "findings_f1": 0.008}
F1 = Goal(limits=[Limit("findings_f1", ">=", 0.22)])


def truth(combination):
    """The Score wants `a` at a share of 0.4, and F1 wants `b`, which costs Score."""
    a, b = (combination[name] / sum(combination[each] for each in "abcde") for name in "ab")
    return {"score": 2.3 - 2 * (a - 0.4) ** 2 - 0.4 * b, "findings_f1": 0.12 + 0.35 * b}


def preview(slope=1.5, f1_offset=0.0, metrics=tuple(NOISE)):
    def prior(weights):
        score, f1 = np.array([list(truth(each).values()) for each in weights]).T
        predicted = {"score": 0.3 + slope * score, "findings_f1": f1 + f1_offset}
        return {name: predicted[name] for name in metrics}

    return prior


def search(prior, trials, goal=None, seed=0, space=SPACE):
    rng = np.random.default_rng(seed)

    def train(combination, _):
        return {name: v + rng.normal(0, NOISE[name]) for name, v in truth(combination).items()}

    plan = plan_in("guided", space, goal or Goal(), max_trials=trials, seed=seed)
    return play(plan, train, prior=prior)


def regret(combination, goal=None):
    allowed = (each for each in map(truth, SPACE) if not (goal and goal.shortfall(each)))
    return max(each["score"] for each in allowed) - truth(combination)["score"]


def test_first_tries_the_previews_best_within_the_limits():
    (first,) = search(preview(), 1, F1).weights
    assert truth(first)["findings_f1"] >= 0.22
    assert regret(first, F1) < 0.005


def test_a_baseline_comes_before_the_previews_best():
    baseline = dict.fromkeys("abcde", 1) | {"e": 9}
    first, second = search(preview(), 2, space=Space(SPACE.values, True, baseline=baseline)).weights
    assert first == baseline
    assert regret(second) < 0.01


@pytest.mark.parametrize("offset", [-0.05, 0.05])
@pytest.mark.parametrize("seed", range(4))
def test_meets_a_limit_within_four_trainings_though_the_preview_is_off(offset, seed):
    best = search(preview(f1_offset=offset), 4, F1, seed).answer.best
    assert best.metrics["findings_f1"] >= 0.22
    assert regret(best.weights, F1) < 0.04


@pytest.mark.parametrize("seed", range(3))
def test_recovers_from_a_preview_that_is_upside_down(seed):
    played = search(preview(slope=-1.5), 20, seed=seed)
    assert regret(played.weights[0]) > 0.3
    assert regret(played.answer.best.weights) < 0.03


@pytest.mark.parametrize("metrics", [["score"], ["findings_f1"], []])
def test_learns_what_the_preview_lacks(metrics):
    best = search(preview(metrics=metrics), 16, F1).answer.best
    assert not best.shortfall
    assert regret(best.weights, F1) < 0.05


def test_searches_params_of_which_the_preview_knows_nothing():
    space = Space(SPACE.values, True, params={"optimiser": ("sgd", "adam")})
    plan = plan_in("guided", space, Goal(), max_trials=10)

    def train(combination, _):
        return truth(combination)["score"] + 0.1 * (combination["optimiser"] == "adam")

    best = play(plan, train, prior=preview()).answer.best
    assert (best.params, regret(best.weights) < 0.03) == ({"optimiser": "adam"}, True)


@pytest.mark.parametrize(("goal", "sizes"), [(Goal(), [2, 2]), (F1, [1, 1, 1, 1])])
def test_follows_the_preview_in_pairs_unless_it_must_learn_a_limit(goal, sizes):
    assert [len(asked) for _, asked in search(preview(), 4, goal).rounds] == sizes
