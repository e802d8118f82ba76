"""The effects of weights and params, on objectives whose slopes are known."""

import math
import random

import pytest

from benchmarks.driver import TRAINING
from rewardtune.search_service.schemas.plans import Plan, space_of
from rewardtune.search_service.strategies.values import Range
from rewardtune.search_service.views.effects import effects_of


def effects(plan, tried, objective):
    found = effects_of(plan, tried, [objective(**each) for each in tried])
    return {effect.metric: effect for effect in found}


def test_each_kind_of_value_has_a_slope_in_its_own_unit():
    plan = Plan(
        strategy="grid",
        subject=TRAINING,
        space={"whole": [1, 20, 30], "real": [0, 0.25, 0.5], "fixed": [1]},
        params={"rate": [1e-5, 1e-4, 1e-3], "kl": [0, 0.02, 0.04], "norm": ["none", "batch"]},
    )

    def objective(whole, real, fixed, rate, kl, norm):
        return whole + 2 * real + 3 * math.log2(rate) - 400 * kl + 5 * (norm == "batch")

    found = effects(plan, list(space_of(plan)), objective)
    assert {name: (e.step, e.per_doubling, e.slope) for name, e in found.items()} == {
        "whole": (1, False, pytest.approx(1)),
        "real": (0.1, False, pytest.approx(0.2)),
        "rate": (None, True, pytest.approx(3)),
        "kl": (0.01, False, pytest.approx(-4)),
        "norm": (None, False, None),
    }
    batch, none = found["norm"].by_value
    assert (batch.value, batch.mean_score - none.mean_score) == ("batch", pytest.approx(5))


def test_a_ranges_means_are_over_equal_parts_of_it_and_a_baseline_may_lie_outside():
    searched = Range(1e-5, 1, log=True)
    space = {"a": list(searched.cut(5))}
    plan = Plan(strategy="guided", subject=TRAINING, space=space, ranges={"a": searched})
    draws = random.Random(0)
    tried = [{"a": 0}, *({"a": searched.at(draws.random())} for _ in range(60))]
    (effect,) = effects(plan, tried, lambda a: math.log2(a or 1e-6)).values()
    assert (effect.per_doubling, effect.slope) == (True, pytest.approx(1))
    assert [math.ceil(math.log10(part.up_to)) for part in effect.by_value] == [-4, -3, -2, -1, 0]
    assert (effect.by_value[0].value, sum(part.trials for part in effect.by_value)) == (0, 61)


def test_a_slope_with_one_trial_to_spare_has_a_wide_interval():
    plan = Plan(strategy="grid", subject=TRAINING, space={"a": [1, 2, 3]})
    [effect] = effects(plan, list(space_of(plan)), lambda a: a**2).values()
    assert effect.margin / effect.standard_error == pytest.approx(12.706, abs=1e-3)
