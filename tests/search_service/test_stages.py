import random

import pytest
from scipy import stats

from benchmarks.driver import make_plan, play
from rewardtune.search_service.search.verdict import judge
from rewardtune.search_service.strategies.base import Observation

SPACE = {"bleu4": [1, 2, 3], "cider": [1, 2, 3], "meteor": [1, 2, 3]}
ONES, WINNER = {"bleu4": 1, "cider": 1}, {"bleu4": 1, "cider": 2}


def cider_share(weights, seed):
    return weights["cider"] / sum(weights.values())


def verdict_of(winners, starts, collapsed=False):
    return judge(
        [Observation(WINNER, score, collapsed) for score in winners],
        [Observation(ONES, score) for score in starts],
    )


@pytest.mark.parametrize("strategy", ["greedy", "grid", "guided"])
def test_blending_trains_only_experts_and_finalists(strategy):
    played = play(make_plan(strategy, SPACE, scale_free=True, blend=True), cider_share)
    trained = [(stage, request.weights) for stage, request in played.trials if stage != "blends"]
    assert [stage for stage, _ in trained] == 3 * ["experts"] + 3 * ["finalists"]
    assert trained[1][1] == {"bleu4": 0, "cider": 1, "meteor": 0}
    assert ("finalists", played.answer.best.weights) in trained
    assert played.answer.best.weights == {"bleu4": 1, "cider": 3, "meteor": 1}


def test_trainings_overrule_blends():
    seen = []

    def score(weights, seed):
        seen.append(weights)
        blended_before = seen.count(weights) > 1
        return cider_share(weights, seed) * (-1 if blended_before else 1)

    answer = play(make_plan("grid", SPACE, scale_free=True, blend=True), score).answer
    assert [blend.score for blend in answer.best_blends] == [0.6, 0.5, 0.5]
    assert (answer.best.weights, answer.best.score) == (answer.best_blends[1].weights, -0.5)


def test_nothing_is_blended_without_every_expert():
    def score(weights, seed):
        return None if weights["cider"] else 1.0

    played = play(make_plan("grid", SPACE, scale_free=True, blend=True), score)
    assert (len(played.trials), played.answer.best) == (3, None)


def test_confirmation_pairs_seeds_that_the_search_never_used():
    plan = make_plan("greedy", SPACE, scale_free=True, confirm=3, max_trials=4, seed=999_999)
    played = play(plan, cider_share)
    fresh = [request for stage, request in played.trials if stage == "confirmation"]
    assert [request.seed for request in fresh] == [10**6 + at // 2 for at in range(6)]
    assert [request.weights["cider"] for request in fresh] == [2, 1] * 3
    assert played.answer.verdict.gain == pytest.approx(1 / 2 - 1 / 3)


def test_all_ones_is_not_confirmed_against_itself():
    played = play(make_plan("greedy", SPACE, scale_free=True, confirm=3), lambda *_: 1.0)
    assert played.answer.verdict.outcome == "same weights"
    assert {stage for stage, _ in played.trials} == {"search"}


def test_the_interval_is_that_of_a_paired_t_test():
    winners, starts = [2.21, 2.15, 2.19, 2.26], [2.10, 2.12, 2.08, 2.16]
    verdict = verdict_of(winners, starts)
    assert verdict.interval == pytest.approx(stats.ttest_rel(winners, starts).confidence_interval())
    assert verdict.outcome == "better"
    assert verdict_of(starts, winners).outcome == "worse"
    assert verdict_of(winners, starts, collapsed=True).outcome == "collapses"


def test_says_plainly_what_cannot_be_told():
    assert "cannot be told from all-ones" in verdict_of([2.2, 2.0, 2.1], [2.0, 2.1, 2.1]).text
    assert verdict_of([2.2, None, 2.1], [2.0, 2.0, None]).outcome == "too few seeds"


@pytest.mark.parametrize("seeds", [2, 5])
def test_claims_a_gain_at_most_5_percent_of_the_time_when_there_is_none(seeds):
    noise = random.Random(seeds)
    plan = make_plan("greedy", SPACE, scale_free=True, confirm=seeds)
    runs = [play(plan, lambda *_: noise.gauss(2, 0.03)).answer for _ in range(1000)]
    # The search's own score flatters the winner, which is why fresh seeds are needed.
    assert sum(answer.best.score > 2 for answer in runs) > 950
    assert 5 <= sum(answer.verdict.outcome == "better" for answer in runs) <= 50


@pytest.mark.parametrize("blend", [False, True])
def test_a_trial_from_before_a_retry_or_extension_can_still_win(blend):
    before = Observation({"bleu4": 3, "cider": 1, "meteor": 3}, 9.0)
    plan = make_plan("greedy", SPACE, scale_free=True, blend=blend)
    played = play(plan, cider_share, contenders=[before])
    assert before.weights not in played.weights
    assert played.answer.best == before
