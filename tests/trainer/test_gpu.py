"""The GPU path: its logic on any machine, and the real thing where there is a GPU.

It needs torch, numba and pytest alone: `pytest --noconftest tests/trainer/test_gpu.py`.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.trainer import plain_model
from tests.trainer.tiny import VOCABULARY, tiny_features, tiny_model
from trainer.hardware import seeded
from trainer.metrics.scorer import Scorer
from trainer.optimisation import Optimiser
from trainer.self_critic import SelfCritic
from trainer.settings import Recipe

CPU = torch.device("cpu")
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]
RECIPE = Recipe(
    samples=3, temperature=1, baseline="greedy-with-penalty", train_encoder=True, precision="fp32"
)
STUDIES, WEIGHTS = torch.arange(4), np.ones(7)


@pytest.fixture(scope="module")
def scorer():
    words = ["<end>", "the", "lungs", "are", "clear", "heart", "normal"][:VOCABULARY]
    return Scorer(words, ["the lungs are clear", "normal heart", "the heart", "lungs are normal"])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("cuda_graphs", [False, True])
def test_each_step_has_the_plain_models_gradient(scorer, device, cuda_graphs):
    model, features = tiny_model().to(device), tiny_features(4).to(device)
    critic = SelfCritic(model, replace(RECIPE, cuda_graphs=cuda_graphs), scorer)
    optimiser, written = Optimiser(model, 1), []
    for step in range(3):
        features = features.roll(1, 0)
        with seeded(step, model.device):
            attempts = critic.attempt(features, STUDIES)
        written.append(attempts.tokens.clone())
        tokens, repeated = (
            attempts.tokens.flatten(0, 1).to(device),
            features.repeat_interleave(3, 0),
        )
        plain = plain_model.log_probabilities(model, repeated, tokens).sum(1).view(4, 3)
        plain_loss = replace(attempts, log_probabilities=plain).loss(WEIGHTS)
        found, expected = (
            torch.autograd.grad(loss, list(model.parameters()), retain_graph=True)
            for loss in (attempts.loss(WEIGHTS), plain_loss)
        )
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)
        optimiser.step(plain_loss, 0.01)
    assert not written[1].equal(written[2])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("cuda_graphs", [False, True])
def test_bf16_steps_raise_the_reward(scorer, device, cuda_graphs):
    model, features = tiny_model(spread=0).to(device), tiny_features(4).to(device)
    recipe = replace(RECIPE, samples=16, precision="bf16", cuda_graphs=cuda_graphs)
    critic, optimiser, rewards = SelfCritic(model, recipe, scorer), Optimiser(model, 1), []
    for step in range(16):
        with seeded(step, model.device):
            attempts = critic.attempt(features, STUDIES)
        optimiser.step(attempts.loss(WEIGHTS), 0.01)
        rewards.append(attempts.rewards.sum(2).mean())
    assert np.mean(rewards[-3:]) > 1.2 * np.mean(rewards[:3])
