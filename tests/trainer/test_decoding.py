import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rewardtune.trainer.hardware import seeded
from rewardtune.trainer.settings import Recipe
from rewardtune.trainer.writing import decoding, rollout
from rewardtune.trainer.writing.decoding import beam_search, greedy, penalise_repeats, sample
from tests.trainer import plain_model
from tests.trainer.tiny import MAX_LENGTH, VOCABULARY, tiny_features, varied_model

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def features():
    return tiny_features(24)


@pytest.fixture(scope="module")
def model():
    return varied_model()


@given(st.lists(st.integers(1, 3), max_size=25))
def test_the_penalty_equals_a_plain_count_of_trigrams(written):
    trigrams = list(zip(written, written[1:], written[2:], strict=False))
    expected = [math.exp(-trigrams.count((*written[-2:], word))) - 1 for word in range(4)]
    found = penalise_repeats(torch.zeros(1, 4), torch.tensor([written], dtype=torch.long))
    assert found[0].tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("temperature", [1.0, 0.5])
def test_samples_follow_the_models_distribution(model, features, temperature):
    recipe = Recipe(samples=1000, temperature=temperature)
    with seeded(0, CPU):
        sampled = sample(model, model.encode(features[[0] * 8]), recipe, 1)
    first = plain_model.distributions(model, features[:1], sampled.tokens[:1])[0, 0]
    expected = (first / temperature).softmax(0)
    words = sampled.tokens[:, 0]
    torch.testing.assert_close(
        words.bincount(minlength=VOCABULARY) / 8000, expected, atol=0.02, rtol=0
    )
    found = sampled.log_probabilities(model, temperature)[:, 0]
    torch.testing.assert_close(found.exp(), expected[words])


@pytest.mark.parametrize("penalty", [False, True])
def test_the_greedy_baseline_has_the_penalty_unless_it_is_switched_off(model, features, penalty):
    memory, recipe = model.encode(features), Recipe(samples=2, baseline="greedy-with-penalty")
    recipe = recipe if penalty else recipe.without_penalty()
    with seeded(0, CPU):
        tokens = sample(model, memory, recipe, MAX_LENGTH).tokens.view(len(features), 3, -1)
    assert tokens[:, 2].equal(greedy(model, memory, MAX_LENGTH, penalty))


def test_each_beginning_of_a_studys_samples_is_decoded_once(model, features):
    with seeded(0, CPU):
        sampled = sample(model, model.encode(features), Recipe(samples=8), MAX_LENGTH)
    scored = rollout.scored_positions(sampled.tokens).nonzero().tolist()
    beginnings = {(row // 8, *sampled.tokens[row, :at].tolist()) for row, at in scored}
    assert len(sampled.outputs) == len(beginnings) < len(scored)


def test_seldom_checking_for_ends_as_on_a_gpu_changes_nothing(model, features, monkeypatch):
    def decode():
        memory = model.encode(features)
        with seeded(0, CPU):
            sampled = sample(model, memory, Recipe(samples=3), MAX_LENGTH)
        return (
            sampled.tokens,
            sampled.log_probabilities(model),
            greedy(model, memory, MAX_LENGTH, penalty=True),
            beam_search(model, memory, MAX_LENGTH, penalty=True, beam=2),
        )

    on_cpu, check = decode(), rollout.time_to_check
    monkeypatch.setattr(decoding, "sharing_pays", lambda _: False)
    for module in (decoding, rollout):
        monkeypatch.setattr(module, "time_to_check", lambda at, _: check(at, torch.device("cuda")))
    torch.testing.assert_close(decode(), on_cpu, atol=1e-4, rtol=1e-4)
