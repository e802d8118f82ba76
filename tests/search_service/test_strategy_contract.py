"""What every strategy must do. A new entry in the registry is tested here at once."""

import random

import pytest

from benchmarks.driver import make_plan, play
from rewardtune.search_service.runners.own import OwnTrainer
from rewardtune.search_service.schemas.plans import space_of, strategy_of
from rewardtune.search_service.strategies.registry import STRATEGIES

pytestmark = pytest.mark.parametrize("strategy", STRATEGIES)

OWN_TRAINER = OwnTrainer(name="own", target="m:f", version="1", rewards=[], scale_free=False)
CUBE = {"bleu4": [1, 2, 3], "cider": [1, 2, 3], "meteor": [1, 2, 3]}
SPACES = {
    "cube": CUBE,
    "zero allowed": {"bleu4": [0, 1, 2], "cider": [0, 1, 2]},
    "on or off": {"bleu4": [0, 1], "cider": [0, 1], "meteor": [0, 1]},
    "one fixed": {"bleu4": [1, 2, 3], "cider": [2], "meteor": [1, 2, 3]},
    "one weight": {"cider": [1, 2, 3]},
    "one weight with zero": {"cider": [0, 1]},
    "one point": {"bleu4": [1], "cider": [1]},
}


def bumpy(weights, seed):
    return random.Random(str(sorted(weights.items()))).random()


@pytest.mark.parametrize("runner", ["table", "base", "own"])
@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_stays_in_its_space_and_bounds_and_answers_with_a_trial(strategy, space, runner):
    plan = make_plan(strategy, space, scale_free=runner == "base")
    if runner == "own":
        plan.subject = OWN_TRAINER
    played = play(plan, bumpy)
    assert runner == "table" or all(any(weights.values()) for weights in played.weights)
    fewest, most = strategy_of(plan).bounds()
    assert fewest <= len(played.trials) <= most
    assert all(weights in list(space_of(plan)) for weights in played.weights)
    assert played.answer.best.weights in played.weights
    assert not played.answer.cut_short


def test_a_replay_asks_for_the_same_trials(strategy):
    plan = make_plan(strategy, CUBE, max_trials=14, seed=3)
    assert play(plan, bumpy) == play(plan, bumpy)


@pytest.mark.parametrize("budget", [1, 2, 5, 7])
def test_a_larger_budget_goes_on_from_a_smaller_one(strategy, budget):
    short = play(make_plan(strategy, CUBE, max_trials=budget), bumpy)
    long = play(make_plan(strategy, CUBE, max_trials=14), bumpy)
    assert short.weights == long.weights[:budget]
    assert len(short.weights) == budget


def test_ties_go_to_the_first_trial(strategy):
    played = play(make_plan(strategy, CUBE, max_trials=12), lambda weights, seed: 1.5)
    assert played.answer.best.weights == played.weights[0]


def test_failed_trials_are_never_the_answer(strategy):
    def score(weights, seed):
        return None if weights["bleu4"] != 2 else -bumpy(weights, seed)

    played = play(make_plan(strategy, CUBE, max_trials=20), score)
    assert played.answer.best.weights["bleu4"] == 2


def test_has_no_answer_when_every_trial_fails(strategy):
    played = play(make_plan(strategy, CUBE, max_trials=20), lambda weights, seed: None)
    assert played.answer.best is None


def test_a_collapsed_trial_ranks_below_all_others(strategy):
    played = play(
        make_plan(strategy, CUBE, max_trials=20),
        lambda weights, seed: weights["cider"],
        collapsed=lambda weights: weights["cider"] > 1,
    )
    assert any(weights["cider"] > 1 for weights in played.weights)
    assert played.answer.best.weights["cider"] == 1


def test_answers_with_a_collapsed_trial_when_all_are(strategy):
    played = play(make_plan(strategy, CUBE, max_trials=12), bumpy, collapsed=lambda weights: True)
    assert played.answer.best.collapsed


def test_finds_the_peak_of_a_plain_slope(strategy):
    def slope(weights, seed):
        return weights["cider"] - weights["bleu4"] + 0.5 * weights["meteor"]

    played = play(make_plan(strategy, CUBE), slope)
    assert played.answer.best.weights == {"bleu4": 1, "cider": 3, "meteor": 3}
