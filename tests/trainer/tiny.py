"""A model small enough to check by brute force."""

import torch

from trainer.hardware import seeded
from trainer.models.checkpoint import ModelSpec
from trainer.settings import PretrainSettings

VOCABULARY, MAX_LENGTH = 7, 20


def tiny_spec():
    settings = PretrainSettings(width=16, heads=2, encoder_blocks=2, max_length=MAX_LENGTH)
    return ModelSpec(settings, "tiny", VOCABULARY, regions=3, channels=5)


def tiny_model(seed=0, spread=0.3):
    """With every parameter moved, so that no scale of one or shift of zero hides a fault."""
    with seeded(seed, torch.device("cpu")), torch.no_grad():
        model = tiny_spec().build()
        for parameter in model.parameters():
            parameter += spread * torch.randn_like(parameter)
    return model


def tiny_features(studies):
    return torch.randn(studies, 3, 5, generator=torch.Generator().manual_seed(0))
