import pytest
import torch

from rewardtune.trainer.data.text import END
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.hardware import seeded
from rewardtune.trainer.models import linear, onednn
from rewardtune.trainer.models.checkpoint import MODEL_FILE, Checkpoint, ModelSpec
from rewardtune.trainer.models.layers import drop
from rewardtune.trainer.optimisation.optimiser import Optimiser
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.training.pretrain import cross_entropy, teacher_forcing
from rewardtune.trainer.writing.rollout import follow
from tests.trainer.tiny import tiny_features, tiny_model, tiny_spec

CPU = torch.device("cpu")


def test_the_end_token_is_scored_and_the_padding_is_not():
    model, tokens = tiny_model(), torch.tensor([[3, 4, END, END], [END] * 4, [2, 3, 4, 5]])
    found = follow(model, model.encode(tiny_features(3)), tokens).log_probabilities(model)
    assert (found < 0).int().tolist() == [[1, 1, 1, 0], [1, 0, 0, 0], [1, 1, 1, 1]]


def test_dropout_drops_its_share_and_keeps_the_mean():
    with seeded(0, CPU):
        dropped = drop(torch.ones(100_000), 0.3)
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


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
    before = Optimiser(model, 0.1).step(
        cross_entropy(teacher_forcing(model)(features, targets)), 1e-5
    )
    with torch.no_grad():
        assert cross_entropy(teacher_forcing(model)(features, targets)) < before


def test_without_torchs_private_operations_the_public_one_gives_the_same(monkeypatch):
    def loss_and_gradients():
        model, targets = tiny_model(), torch.tensor([[2, 3, END], [4, END, END]])
        loss = cross_entropy(teacher_forcing(model)(tiny_features(2), targets))
        return loss, torch.autograd.grad(loss, list(model.parameters()))

    assert onednn.is_available(), "this torch has moved them, and runs at half the speed"
    monkeypatch.setattr(linear, "_FEWEST_DEFERRED", 0)
    expected = loss_and_gradients()
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    monkeypatch.setattr(onednn, "is_available", onednn.is_available.__wrapped__)
    torch.testing.assert_close(loss_and_gradients(), expected)
