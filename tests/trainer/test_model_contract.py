"""What decoding, pretraining and SCST rely on, checked on every architecture."""

import itertools
from functools import cache

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from rewardtune.trainer.data.text import END
from rewardtune.trainer.hardware import autocast, seeded
from rewardtune.trainer.models import linear
from rewardtune.trainer.models.checkpoint import Checkpoint
from rewardtune.trainer.optimisation.optimiser import Optimiser
from rewardtune.trainer.settings import ARCHITECTURES, Recipe
from rewardtune.trainer.training.pretrain import cross_entropy, teacher_forcing
from rewardtune.trainer.writing import prefixes
from rewardtune.trainer.writing.decoding import beam_search, greedy, penalise_repeats, sample
from rewardtune.trainer.writing.rollout import follow, lengths, unroll
from tests.trainer import plain_models
from tests.trainer.tiny import (
    MAX_LENGTH,
    VOCABULARY,
    tiny_features,
    tiny_model,
    tiny_spec,
    varied_model,
)

CPU = torch.device("cpu")
FEATURES = tiny_features(24)
HOST_READS = {"_local_scalar_dense", "nonzero", "equal"}

pytestmark = pytest.mark.parametrize("name", ARCHITECTURES)


def gradients(model, loss):
    """It raises if a parameter has no part in the loss."""
    names, parameters = zip(*model.named_parameters(), strict=True)
    return dict(zip(names, torch.autograd.grad(loss, parameters), strict=True))


def never_stop(_going, _rollout):
    pass


@cache
def sampled_reports(name):
    model = varied_model(name)
    with seeded(0, CPU), torch.no_grad():
        return sample(model, model.encode(FEATURES[:6]), Recipe(samples=4), MAX_LENGTH).tokens


@pytest.mark.parametrize(
    "way", ["cached", "cached on a fixed grid", "followed", "sampled", "sampled as a wide model"]
)
def test_values_and_gradients_equal_a_full_pass_of_the_plain_equations(name, way, monkeypatch):
    model, tokens = varied_model(name), sampled_reports(name)
    if way == "sampled as a wide model":
        monkeypatch.setattr(linear, "_FEWEST_DEFERRED", 0)
        monkeypatch.setattr(prefixes, "_MOST_COPIED", 0)
    memory = model.encode(FEATURES[:6])

    def choose(_outputs, _own, rows, written):
        return tokens[rows, written.shape[1]]

    with seeded(0, CPU):
        if way.startswith("sampled"):
            rollout = sample(model, memory, Recipe(samples=4), MAX_LENGTH)
        elif way == "followed":
            rollout = follow(model, memory, tokens)
        else:
            pause = None if way == "cached" else never_stop
            rollout = unroll(model, memory, 4, MAX_LENGTH, choose, pause=pause)
            on_grid = torch.bincount(rollout.cells % MAX_LENGTH)
            assert (on_grid[-1] < on_grid[0]) == (way == "cached")
        advantages = torch.randn(6 * 4, 1)
    assert rollout.tokens.equal(tokens)

    fast = rollout.log_probabilities(model)
    plain = plain_models.log_probabilities(model, FEATURES[:6].repeat_interleave(4, 0), tokens)
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        gradients(model, (fast * advantages).mean()),
        gradients(model, (plain * advantages).mean()),
        atol=1e-4,
        rtol=1e-3,
    )


@pytest.mark.parametrize("penalty", [False, True])
@torch.no_grad()
def test_greedy_and_a_beam_of_one_take_the_likeliest_words_of_a_full_pass(name, penalty):
    model = varied_model(name)
    arguments = model, model.encode(FEATURES), MAX_LENGTH, penalty
    tokens = greedy(*arguments)
    for position, scores in enumerate(
        plain_models.distributions(model, FEATURES, tokens).unbind(1)
    ):
        best = (penalise_repeats(scores, tokens[:, :position]) if penalty else scores).argmax(1)
        assert tokens[:, position].equal(torch.where(position <= lengths(tokens), best, END))
    assert beam_search(*arguments, beam=1).equal(tokens)


@torch.no_grad()
def test_a_wide_beam_finds_the_likeliest_report(name):
    model, words = varied_model(name), range(1, VOCABULARY)
    starts = (start for n in range(4) for start in itertools.product(words, repeat=n))
    reports = torch.tensor([[*start, END, END, END][:3] for start in starts])
    memory = model.encode(FEATURES)
    totals = follow(model, memory, reports.repeat(len(FEATURES), 1)).log_probabilities(model)
    expected = reports[totals.sum(1).view(len(FEATURES), -1).argmax(1)]
    assert beam_search(model, memory, 3, penalty=False, beam=VOCABULARY**2).equal(expected)
    assert not greedy(model, memory, 3, penalty=False).equal(expected)


def test_with_dropout_samples_keep_the_masks_that_they_came_from(name):
    """Near a temperature of 0 a sample is all but certain, unless other masks score it."""
    model, recipe = varied_model(name), Recipe(temperature=0.05, dropout=0.5)
    with seeded(0, CPU):
        rollout = sample(model, model.encode(FEATURES[:3]), recipe, 5)
    assert len(rollout.tokens.unique(dim=0)) > 3
    assert rollout.log_probabilities(model, recipe.temperature).mean() > -0.5


def test_the_baseline_beside_the_samples_is_greedy_without_their_dropout(name):
    model, recipe = varied_model(name), Recipe(samples=2, baseline="greedy", dropout=0.5)
    memory = model.encode(FEATURES)
    with seeded(0, CPU):
        tokens = sample(model, memory, recipe, MAX_LENGTH).tokens.view(len(FEATURES), 3, -1)
    assert tokens[:, 2].equal(greedy(model, memory, MAX_LENGTH, penalty=False))


def test_bf16_gradients_point_the_way_of_fp32_ones(name):
    model = tiny_model(spread=0.05, name=name)
    with seeded(0, CPU):
        targets = torch.randint(1, VOCABULARY, (6, 8))

    def gradient(precision):
        loss = cross_entropy(teacher_forcing(model, precision)(FEATURES[:6], targets))
        with autocast(CPU, precision):
            beam_search(model, model.encode(FEATURES[:2]), 3, penalty=True, beam=2)
        return torch.cat([part.flatten() for part in gradients(model, loss).values()])

    exact, rounded = gradient("fp32"), gradient("bf16")
    assert 0 < (exact - rounded).norm() < 0.1 * exact.norm()


def test_it_overfits_a_tiny_set(name):
    model, features = tiny_model(spread=0, name=name), tiny_features(3)
    targets = torch.tensor([[2, 3, 4, 5, END], [2, 3, 5, END, END], [6, END, END, END, END]])
    optimiser = Optimiser(model, gradient_clamp=1)
    for _ in range(50):
        optimiser.step(cross_entropy(teacher_forcing(model)(features, targets)), learning_rate=0.01)
    assert greedy(model, model.encode(features), 5, penalty=False).tolist() == targets.tolist()


def test_it_survives_save_and_load(name, tmp_path):
    model = varied_model(name)
    saved = Checkpoint.of(tiny_spec(name), model)
    saved.save(tmp_path)
    loaded = Checkpoint.load(tmp_path)
    again = loaded.model(CPU)

    assert (loaded.spec, loaded.content_id()) == (saved.spec, saved.content_id())
    written = greedy(model, model.encode(FEATURES), MAX_LENGTH, penalty=True)
    assert greedy(again, again.encode(FEATURES), MAX_LENGTH, penalty=True).equal(written)
    other = tiny_model(spread=0, name=name)
    assert Checkpoint.of(tiny_spec(name), other).content_id() != saved.content_id()


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operation, _types, args=(), kwargs=None):
        shapes = [leaf.shape for leaf in tree_leaves(args) if isinstance(leaf, torch.Tensor)]
        self.seen.append((operation.overloadpacket.__name__, shapes))
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize(("fixed_shape", "dropout"), [(True, 0), (True, 0.5), (False, 0.5)])
def test_only_a_fixed_shape_step_can_be_replayed(name, fixed_shape, dropout):
    """A CUDA graph needs the same operations on the same shapes, and no read by the host."""
    recipe = Recipe(samples=3, temperature=1, baseline="greedy-with-penalty", dropout=dropout)
    pause = never_stop if fixed_shape else None

    def operations(seed):
        model = tiny_model(seed, name=name)
        with seeded(seed, CPU), Operations() as recorded:
            rollout = sample(model, model.encode(FEATURES[:4]), recipe, 6, pause)
            rollout.outputs.sum().backward()
        return recorded.seen

    first = operations(0)
    assert HOST_READS.isdisjoint(operation for operation, _ in first) == fixed_shape
    if fixed_shape:
        assert first == operations(1)


def test_a_pass_that_stops_at_a_pause_has_the_whole_passes_values_and_gradients(name):
    model, stops = varied_model(name), []

    def pause(going, rollout):
        if not going.any():
            stops.append(rollout)

    with seeded(0, CPU):
        whole = sample(model, model.encode(FEATURES[:2]), Recipe(samples=2), 200, pause)
    found, expected = stops[0]().log_probabilities(model), whole.log_probabilities(model)
    torch.testing.assert_close(found, expected)
    parameters = list(model.parameters())
    torch.testing.assert_close(
        *(
            torch.autograd.grad(each.sum(), parameters, retain_graph=True)
            for each in (found, expected)
        ),
        atol=1e-4,
        rtol=1e-3,
    )
