"""Models small enough to check by brute force."""

from functools import cache

import torch

from rewardtune.trainer.hardware import seeded
from rewardtune.trainer.models.checkpoint import ModelSpec
from rewardtune.trainer.settings import TRANSFORMERS, PretrainSettings
from rewardtune.trainer.writing.decoding import greedy
from rewardtune.trainer.writing.rollout import lengths

VOCABULARY, MAX_LENGTH, FULL_STOP = 7, 20, 3


def tiny_spec(name="m-linear"):
    settings = PretrainSettings(
        model=name,
        width=16,
        heads=2,
        encoder_blocks=2,
        decoder_blocks=2 if name in TRANSFORMERS else 1,
        max_length=MAX_LENGTH,
    )
    return ModelSpec(settings, "tiny", VOCABULARY, regions=3, channels=5)


def tiny_model(seed=0, spread=0.3, name="m-linear"):
    """With every parameter moved, so that no scale of one or shift of zero hides a fault."""
    with seeded(seed, torch.device("cpu")), torch.no_grad():
        model = tiny_spec(name).build()
        for parameter in model.parameters():
            parameter += spread * torch.randn_like(parameter)
    if name == "mrma":
        model.is_full_stop[FULL_STOP] = 1
    return model


def tiny_features(studies):
    return torch.randn(studies, 3, 5, generator=torch.Generator().manual_seed(0))


@cache
def varied_model(name="m-linear"):
    """One whose greedy reports end at many different lengths, and repeat themselves."""
    for seed in range(200):
        model = tiny_model(seed, name=name)
        memory = model.encode(tiny_features(24))
        plain = greedy(model, memory, MAX_LENGTH, penalty=False)
        if len(lengths(plain).unique()) > 4 and not plain.equal(
            greedy(model, memory, MAX_LENGTH, penalty=True)
        ):
            return model
    raise AssertionError("no seed gives varied reports")
