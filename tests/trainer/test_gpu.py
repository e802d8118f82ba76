"""The GPU path: its logic on any machine, and the real thing where there is a GPU.

It needs neither Ray nor the service: `pytest --noconftest tests/trainer/test_gpu.py`.
"""

import gc
from dataclasses import replace

import numpy as np
import pytest
import torch

from rewardtune.trainer.data.text import END
from rewardtune.trainer.hardware import resolve_precision, seeded
from rewardtune.trainer.metrics.scorer import Scorer
from rewardtune.trainer.optimisation.optimiser import Optimiser
from rewardtune.trainer.rewards.samples import ReferenceRewards
from rewardtune.trainer.settings import ARCHITECTURES, Decoding, Recipe
from rewardtune.trainer.training.pretrain import cross_entropy, teacher_forcing
from rewardtune.trainer.training.self_critic import SelfCritic
from rewardtune.trainer.writing.decoding import write
from tests.trainer import plain_models
from tests.trainer.tiny import MAX_LENGTH, VOCABULARY, tiny_features, tiny_model, varied_model

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
every_way = pytest.mark.parametrize(
    ("device", "cuda_graphs"),
    [("cpu", False), *(pytest.param("cuda", graphs, marks=needs_gpu) for graphs in (False, True))],
)
RECIPE = Recipe(
    samples=3, temperature=1, baseline="greedy-with-penalty", train_encoder=True, precision="fp32"
)
STUDIES, WEIGHTS = torch.arange(4), np.ones(7)


@pytest.fixture(scope="module")
def rewards():
    words = ["<end>", "the", "lungs", "are", "clear", "heart", "normal"][:VOCABULARY]
    references = ["the lungs are clear", "normal heart", "the heart", "lungs are normal"]
    return ReferenceRewards(Scorer(words, references))


def gradients(model, loss):
    return torch.autograd.grad(loss, list(model.parameters()), retain_graph=True)


def steps_of(model, recipe, rewards, steps):
    critic, optimiser = SelfCritic(model, recipe, rewards), Optimiser(model, 1)
    for step in steps:
        with seeded(step, model.device):
            attempts = critic.attempt(STUDIES, tiny_features(4).to(model.device))
        optimiser.step(attempts.loss(WEIGHTS), 0.01)
        yield attempts


@every_way
@pytest.mark.parametrize("name", ["m-linear", "top-down", "meshed-memory"])
def test_each_step_has_the_plain_models_gradient(rewards, device, cuda_graphs, name):
    model, features = tiny_model(name=name).to(device), tiny_features(4).to(device)
    critic = SelfCritic(model, replace(RECIPE, cuda_graphs=cuda_graphs), rewards)
    optimiser, written = Optimiser(model, 1), []
    for step in range(3):
        features = features.roll(1, 0)
        with seeded(step, model.device):
            attempts = critic.attempt(STUDIES, features)
        written.append(attempts.tokens.clone())
        tokens = attempts.tokens.flatten(0, 1).to(device)
        plain = plain_models.log_probabilities(model, features.repeat_interleave(3, 0), tokens)
        plain_loss = replace(attempts, log_probabilities=plain.sum(1).view(4, 3)).loss(WEIGHTS)
        found, expected = gradients(model, attempts.loss(WEIGHTS)), gradients(model, plain_loss)
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)
        optimiser.step(plain_loss, 0.01)
    assert not written[1].equal(written[2])


@every_way
def test_bf16_steps_raise_the_reward(rewards, device, cuda_graphs):
    recipe = replace(RECIPE, samples=16, precision="bf16", cuda_graphs=cuda_graphs)
    steps = steps_of(tiny_model(spread=0).to(device), recipe, rewards, range(16))
    earned = [attempts.rewards.sum(2).mean() for attempts in steps]
    assert np.mean(earned[-3:]) > 1.2 * np.mean(earned[:3])


@needs_gpu
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_graphs_give_the_cpus_loss_and_gradient_wherever_the_reports_end(name):
    on_cpu, on_gpu = tiny_model(name=name), tiny_model(name=name).cuda()
    replayed, features = teacher_forcing(on_gpu).runner(cuda_graphs=True), tiny_features(4)
    for longest in (12, 3, MAX_LENGTH, 8, 7, 12):
        with seeded(longest, torch.device("cpu")):
            targets = torch.randint(1, VOCABULARY, (4, MAX_LENGTH))
        targets[torch.arange(MAX_LENGTH) >= torch.tensor([[longest], [1], [2], [3]])] = END
        found = cross_entropy(replayed(features.cuda(), targets.cuda()))
        expected = cross_entropy(teacher_forcing(on_cpu)(features, targets))
        torch.testing.assert_close(
            (found, gradients(on_gpu, found)),
            (expected, gradients(on_cpu, expected)),
            atol=1e-4,
            rtol=1e-3,
            check_device=False,
        )
        for parameter in (*on_cpu.parameters(), *on_gpu.parameters()):
            parameter.detach().mul_(0.95)


@needs_gpu
@pytest.mark.parametrize("name", ARCHITECTURES)
@pytest.mark.parametrize("beam", [1, 3])
def test_a_gpu_writes_the_cpus_reports(name, beam):
    model, features = varied_model(name), tiny_features(24)
    on_gpu = tiny_model(name=name).cuda()
    on_gpu.load_state_dict(model.state_dict())
    expected = write(model, features, Decoding(beam))
    assert write(on_gpu, features.cuda(), Decoding(beam)).cpu().equal(expected)


@needs_gpu
def test_a_steps_samples_do_not_depend_on_when_its_graphs_were_captured(rewards):
    recipe = replace(RECIPE, dropout=0.3, channel_dropout=0.2, cuda_graphs=True)
    features = tiny_features(4).cuda()

    def last_of(*steps):
        critic = SelfCritic(tiny_model().cuda(), recipe, rewards)
        for step in steps:
            with seeded(step, features.device):
                tokens = critic.attempt(STUDIES, features).tokens
        return tokens

    assert last_of(0, 1, 2).equal(last_of(2))
    assert not last_of(1).equal(last_of(2))


@needs_gpu
def test_trainings_leave_nothing_on_the_gpu(rewards):
    def held_after_one():
        list(steps_of(tiny_model().cuda(), replace(RECIPE, cuda_graphs=True), rewards, range(2)))
        gc.collect()
        return torch.cuda.memory_allocated()

    assert len({held_after_one() for _ in range(4)}) == 1


def test_auto_is_fp32_on_a_cpu_that_has_bf16(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    assert resolve_precision("auto", torch.device("cpu"), width=1024) == "fp32"
    assert resolve_precision("auto", torch.device("cuda"), width=1024) == "bf16"
