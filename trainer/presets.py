"""The presets: settings that go together, from an import to decoding."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rewardtune.trainer.settings import (
    TRANSFORMERS,
    Architecture,
    DataSettings,
    Decoding,
    PretrainSettings,
    Recipe,
)


@dataclass(frozen=True)
class Preset:
    purpose: str
    data: DataSettings
    pretraining: PretrainSettings
    recipe: Recipe
    """For a base that was not taught."""
    decoding: Decoding
    for_models: Mapping[Architecture, Mapping[str, Any]]
    """Where a model's pretraining differs."""
    for_taught: Mapping[str, Any] = field(default_factory=dict)
    """Where the recipe differs for a base that the reader taught."""

    def recipe_for(self, base: PretrainSettings) -> Recipe:
        return replace(self.recipe, **self.for_taught) if base.teaching else self.recipe

    def pretraining_of(self, model: Architecture) -> PretrainSettings:
        return replace(self.pretraining, model=model, **self.for_models.get(model, {}))


def _for(models: Iterable[Architecture], **changes: Any) -> dict[Architecture, dict[str, Any]]:
    return dict.fromkeys(models, changes)


# Chosen by validation loss on IU X-Ray: see `docs/models.md`.
_AT_SMALL_WIDTH = _for(
    TRANSFORMERS,
    encoder_blocks=2,
    decoder_blocks=2,
    batch_size=32,
    learning_rate=3e-3,
    warmup_steps=60,
    dropout=0.1,
    channel_dropout=0.5,
    weight_decay=0.5,
) | _for(
    ("att2in", "no-attention", "top-down", "mrma"),
    batch_size=16,
    learning_rate=5e-3,
    warmup_steps=600,
    dropout=0.1,
    channel_dropout=0.4,
    weight_decay=0.1,
)

# Chosen on IU X-Ray's validation splits: see `docs/results.md`.
_TAUGHT = PretrainSettings(
    epochs=20,
    teaching=0.85,
    batch_size=32,
    learning_rate=6e-3,
    dropout=0.0,
    channel_dropout=0.4,
    lateral_dropout=0.2,
)
_FOR_TAUGHT = {
    "batch_size": 32,
    "samples": 4,
    "temperature": 1.0,
    "scale_advantages": False,
    "smooth_rewards": True,
    "image_contrast": 0.4,
    "train_encoder": True,
    "learning_rate": 2e-4,
    "channel_dropout": 0.0,
}

PRESETS: dict[str, Preset] = {
    "small": Preset(
        "trains on a CPU",
        DataSettings(),
        _TAUGHT,
        Recipe(),
        Decoding(beam=3),
        _AT_SMALL_WIDTH,
        _FOR_TAUGHT,
    ),
    "medium": Preset(
        "a better backbone, and longer trials",
        DataSettings(backbone="timm/densenet121.tv_in1k"),
        _TAUGHT,
        Recipe(steps=128, image_contrast=0.5, train_encoder=True, channel_dropout=0.4),
        Decoding(beam=3),
        _AT_SMALL_WIDTH,
        _FOR_TAUGHT | {"steps": 64},
    ),
    "plain": Preset(
        "small, without the reader's help",
        DataSettings(),
        PretrainSettings(lateral_dropout=0.2),
        Recipe(),
        Decoding(beam=3),
        _AT_SMALL_WIDTH,
    ),
    "paper": Preset(
        "the paper's sizes, for a GPU",
        DataSettings(backbone="timm/resnet101.tv_in1k", regions=14, min_word_count=5),
        PretrainSettings(
            width=1024,
            heads=8,
            encoder_blocks=4,
            max_length=114,
            epochs=60,
            batch_size=8,
            learning_rate=1e-4,
            warmup_steps=10_000,
            schedule="noam",
            dropout=0.5,
            bart_steps=13_600,  # 100 epochs
            bart_beam=3,
        ),
        Recipe(
            steps=43_560,  # 60 epochs of the paper's 2,177 training studies
            batch_size=3,
            samples=5,
            temperature=1.0,
            baseline="greedy-with-penalty",
            scale_advantages=False,
            train_encoder=True,
            learning_rate=1e-5,
            warmup_steps=1,
            cosine_cycles=4,
            dropout=0.5,
            average_last=0.0,
            checkpoints=60,
        ),
        Decoding(beam=2),
        _for(
            TRANSFORMERS, width=512, encoder_blocks=3, decoder_blocks=3, batch_size=16, dropout=0.1
        ),
    ),
    "demo": Preset(
        "for synthetic X-rays",
        DataSettings(backbone="patches", regions=1, min_word_count=1),
        PretrainSettings(
            width=64,
            heads=2,
            encoder_blocks=1,
            max_length=34,
            epochs=16,
            batch_size=32,
            learning_rate=6e-3,
            warmup_steps=10,
            dropout=0.0,
            lateral_dropout=0.4,
        ),
        Recipe(steps=16, batch_size=16, samples=5, temperature=1.0, learning_rate=1e-3),
        Decoding(),
        _for(TRANSFORMERS, encoder_blocks=2, batch_size=16, learning_rate=3e-3, dropout=0.1),
    ),
}
