import pytest
import torch

from tests.trainer import plain_model
from tests.trainer.tiny import MAX_LENGTH, VOCABULARY, tiny_features, tiny_model, tiny_spec
from trainer.data.text import END
from trainer.decoding import greedy, sample
from trainer.errors import InputError
from trainer.hardware import autocast, seeded
from trainer.models.checkpoint import MODEL_FILE, Checkpoint, ModelSpec
from trainer.models.layers import drop
from trainer.optimisation import Optimiser
from trainer.pretrain import cross_entropy
from trainer.rollout import follow, lengths
from trainer.settings import PRESETS, Recipe

CPU = torch.device("cpu")


def gradients(model, loss):
    names, parameters = zip(*model.named_parameters(), strict=True)
    return dict(zip(names, torch.autograd.grad(loss, parameters), strict=True))


@pytest.mark.parametrize("fixed_shape", [False, True])
def test_values_and_gradients_equal_the_plain_equations(fixed_shape):
    model, features = tiny_model(), tiny_features(6)
    with seeded(0, CPU):
        rollout = sample(model, model.encode(features), Recipe(samples=4), MAX_LENGTH, fixed_shape)
        advantages = torch.randn(6 * 4, 1)
    assert (len(rollout.cells) == rollout.tokens.numel()) == fixed_shape

    fast = rollout.log_probabilities(model)
    repeated = features.repeat_interleave(4, 0)
    plain = plain_model.log_probabilities(model, repeated, rollout.tokens)

    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        gradients(model, (fast * advantages).mean()),
        gradients(model, (plain * advantages).mean()),
        atol=1e-4,
        rtol=1e-3,
    )


def test_bf16_gradients_point_the_way_of_fp32_ones():
    model, features = tiny_model(spread=0.05), tiny_features(6)
    with seeded(0, CPU):
        targets = torch.randint(1, VOCABULARY, (6, 8))

    def gradient(precision):
        with autocast(CPU, precision):
            loss = cross_entropy(model, features, targets, dropout=0)
        return torch.cat([part.flatten() for part in gradients(model, loss).values()])

    exact, rounded = gradient("fp32"), gradient("bf16")
    assert 0 < (exact - rounded).norm() < 0.1 * exact.norm()


def test_the_end_token_is_scored_and_the_padding_is_not():
    model, tokens = tiny_model(), torch.tensor([[3, 4, END, END], [END] * 4, [2, 3, 4, 5]])
    found = follow(model, model.encode(tiny_features(3)), tokens).log_probabilities(model)
    assert (found < 0).int().tolist() == [[1, 1, 1, 0], [1, 0, 0, 0], [1, 1, 1, 1]]


def test_dropout_drops_its_share_and_keeps_the_mean():
    with seeded(0, CPU):
        dropped = drop(torch.ones(100_000), 0.3)
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


def test_it_overfits_a_tiny_set():
    model, features = tiny_model(spread=0), tiny_features(3)
    targets = torch.tensor([[2, 3, 4, 5, END], [2, 3, 5, END, END], [6, END, END, END, END]])
    optimiser = Optimiser(model, gradient_clamp=1)
    for _ in range(60):
        optimiser.step(cross_entropy(model, features, targets, dropout=0), learning_rate=0.01)
    assert greedy(model, model.encode(features), 5, penalty=False).tolist() == targets.tolist()


def test_it_survives_save_and_load(tmp_path):
    model, features = tiny_model(), tiny_features(4)
    saved = Checkpoint.of(tiny_spec(), model)
    saved.save(tmp_path)
    loaded = Checkpoint.load(tmp_path)
    again = loaded.model(CPU)

    assert (loaded.spec, loaded.content_id()) == (saved.spec, saved.content_id())
    written = greedy(model, model.encode(features), MAX_LENGTH, penalty=True)
    assert lengths(written).any()
    assert greedy(again, again.encode(features), MAX_LENGTH, penalty=True).equal(written)
    assert Checkpoint.of(tiny_spec(), tiny_model(seed=1)).content_id() != saved.content_id()


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(InputError, match=f"cannot read the model .*{MODEL_FILE}"):
        Checkpoint.load(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:-10],
        lambda content: content[:-10] + bytes([content[-10] ^ 1]) + content[-9:],
        lambda content: content.replace(b"tiny", b"tinz"),
    ],
)
def test_a_damaged_model_is_named(tmp_path, damage):
    Checkpoint.of(tiny_spec(), tiny_model()).save(tmp_path)
    file = tmp_path / MODEL_FILE
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=f"{MODEL_FILE} is damaged"):
        Checkpoint.load(tmp_path)


def test_the_paper_preset_has_the_papers_size_and_takes_a_step():
    paper = PRESETS["paper"]
    spec = ModelSpec(paper.pretraining, "", 776, paper.data.regions**2, channels=4096)
    with seeded(0, CPU):
        model, features = spec.build(), torch.randn(1, 196, 4096)
    assert round(sum(parameter.numel() for parameter in model.parameters()) / 1e5) == 596

    targets = torch.tensor([[5, 6, END]])
    before = Optimiser(model, 0.1).step(cross_entropy(model, features, targets, 0), 1e-5)
    with torch.no_grad():
        assert cross_entropy(model, features, targets, 0) < before
