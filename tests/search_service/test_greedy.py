import itertools
import random

from hypothesis import given
from hypothesis import strategies as st

from benchmarks.driver import make_plan, play
from rewardtune.search_service.schemas.plans import strategy_of
from tests.support.tables import GREEDY_ORDER, METRICS, peaked_table, spelled


def plan_for(metrics, values, lowest=1, scale_free=False):
    space = {f"m{number}": list(range(lowest, values + 1)) for number in range(metrics)}
    return make_plan("greedy", space, scale_free)


def test_asks_in_the_papers_order_and_says_what_it_decided():
    scores = {spelled(row): row["score"] for row in peaked_table()}
    plan = make_plan("greedy", {metric: [1, 2, 3] for metric in METRICS})
    played = play(plan, lambda weights, seed: scores[spelled(weights)])
    assert list(map(spelled, played.weights)) == GREEDY_ORDER
    assert spelled(played.answer.best.weights) == "112"
    assert played.decisions[:4] == [
        "meteor is the most influential",
        "meteor is fixed at 2",
        "bleu4 is the most influential",
        "bleu4 is fixed at 1",
    ]


def test_the_best_probe_leads_even_when_it_is_below_the_current_score():
    scores = {"111": 2.0, "211": 1.0, "121": 1.5, "112": 1.2, "131": 2.5}
    plan = make_plan("greedy", {metric: [1, 2, 3] for metric in METRICS})
    played = play(plan, lambda weights, seed: scores.get(spelled(weights), 0))
    assert spelled(played.weights[4]) == spelled(played.answer.best.weights) == "131"


def test_ties_go_to_the_earlier_metric_and_the_smaller_weight():
    played = play(plan_for(2, 4), lambda weights, seed: float(max(weights.values()) > 1))
    assert played.decisions[:2] == ["m0 is the most influential", "m0 is fixed at 2"]
    assert played.answer.best.weights == {"m0": 2, "m1": 1}


def test_no_weight_is_called_influential_if_every_probe_failed():
    played = play(plan_for(2, 2), lambda weights, seed: None if 2 in weights.values() else 1)
    assert played.decisions[::2] == [f"m{n} comes first, since every probe failed" for n in (0, 1)]


def test_seven_weights_take_29_to_50_trials():
    plan = plan_for(7, 5, scale_free=True)
    assert strategy_of(plan).bounds() == (29, 50)
    assert len(play(plan, lambda weights, seed: -sum(weights.values())).trials) == 29
    assert len(play(plan, lambda weights, seed: sum(weights.values())).trials) == 49  # 5:5:...:5


@given(st.integers(1, 7), st.integers(2, 6), st.integers(), st.sampled_from([2, 10, 10**9]))
def test_keeps_to_the_papers_bounds_on_random_tables(m, n, seed, levels):
    draw, scores = random.Random(seed), []

    def score(weights, seed):
        scores.append(draw.randrange(levels))
        return scores[-1]

    played = play(plan_for(m, n), score)
    assert 1 + m * (n - 1) <= len(played.trials) <= 1 + m * (m + 1) // 2 + m * (n - 2)
    assert played.answer.best.score == max(scores)
    fixed = [text.split(" is fixed at ") for text in played.decisions if "fixed" in text]
    assert played.answer.best.weights == {name: int(value) for name, value in fixed}


def test_keeps_to_its_own_bounds_where_only_ratios_matter():
    draw = random.Random(0)
    for m, n, lowest, _ in itertools.product(range(1, 5), (1, 2, 4, 6), (0, 1), range(25)):
        plan = plan_for(m, n, lowest, scale_free=True)
        fewest, most = strategy_of(plan).bounds()
        assert 1 <= fewest <= len(play(plan, lambda *_: draw.random()).trials) <= most
