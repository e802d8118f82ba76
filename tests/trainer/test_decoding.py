import itertools
import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.trainer import plain_model
from tests.trainer.tiny import MAX_LENGTH, VOCABULARY, tiny_features, tiny_model
from trainer import decoding, rollout
from trainer.data.text import END
from trainer.decoding import beam_search, greedy, penalise_repeats, sample
from trainer.hardware import seeded
from trainer.rollout import lengths
from trainer.settings import Recipe

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def features():
    return tiny_features(24)


@pytest.fixture(scope="module")
def model(features):
    """One whose greedy reports end at many different lengths, and repeat themselves."""
    for seed in range(100):
        model = tiny_model(seed)
        memory = model.encode(features)
        plain, penalised = (greedy(model, memory, MAX_LENGTH, on) for on in (False, True))
        if len(lengths(plain).unique()) > 4 and not plain.equal(penalised):
            return model
    raise AssertionError("no seed gives varied reports")


@given(st.lists(st.integers(1, 3), max_size=25))
def test_the_penalty_equals_a_plain_count_of_trigrams(written):
    trigrams = list(zip(written, written[1:], written[2:], strict=False))
    expected = [math.exp(-trigrams.count((*written[-2:], word))) - 1 for word in range(4)]
    found = penalise_repeats(torch.zeros(1, 4), torch.tensor([written], dtype=torch.long))
    assert found[0].tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("penalty", [False, True])
def test_cached_greedy_decoding_equals_a_full_pass_per_word(model, features, penalty):
    expected = torch.full((len(features), MAX_LENGTH), END)
    for position in range(MAX_LENGTH):
        scores = plain_model.distributions(model, features, expected[:, : position + 1])[:, -1]
        if penalty:
            scores = penalise_repeats(scores, expected[:, :position])
        going = (expected[:, :position] != END).all(1)
        expected[going, position] = scores.argmax(1)[going]
    assert greedy(model, model.encode(features), MAX_LENGTH, penalty).equal(expected)


@pytest.mark.parametrize("penalty", [False, True])
def test_a_beam_of_one_is_greedy(model, features, penalty):
    arguments = model, model.encode(features), MAX_LENGTH, penalty
    assert beam_search(*arguments, beam=1).equal(greedy(*arguments))


def test_a_wide_beam_finds_the_likeliest_report(model, features):
    words = range(1, VOCABULARY)
    reports = torch.tensor(
        [
            [*start, *[END] * (3 - n)]
            for n in range(4)
            for start in itertools.product(words, repeat=n)
        ]
    )
    expected = []
    for study in features:
        totals = plain_model.log_probabilities(model, study.expand(len(reports), -1, -1), reports)
        expected.append(reports[totals.sum(1).argmax()].tolist())
    memory = model.encode(features)
    assert beam_search(model, memory, 3, penalty=False, beam=VOCABULARY**2).tolist() == expected
    assert greedy(model, memory, 3, penalty=False).tolist() != expected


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


@pytest.mark.parametrize("baseline", ["greedy", "greedy-with-penalty"])
def test_the_baseline_beside_the_samples_is_greedy_without_their_dropout(model, features, baseline):
    memory, recipe = model.encode(features), Recipe(samples=2, baseline=baseline, dropout=0.5)
    with seeded(0, CPU):
        tokens = sample(model, memory, recipe, MAX_LENGTH).tokens.view(len(features), 3, -1)
    assert tokens[:, 2].equal(greedy(model, memory, MAX_LENGTH, baseline != "greedy"))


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
    for module in (decoding, rollout):
        monkeypatch.setattr(module, "time_to_check", lambda at, _: check(at, torch.device("cuda")))
    torch.testing.assert_close(decode(), on_cpu, atol=1e-4, rtol=1e-4)
