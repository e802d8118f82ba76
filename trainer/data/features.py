"""From a study's images to its regional features, computed once and kept on disk."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from trainer.errors import InputError
from trainer.hardware import autocast, default_device, has_bf16
from trainer.results import OnProgress, Progress
from trainer.settings import DataSettings

FEATURES_FILE = "features.npy"
STATISTICS_FILE = "feature_statistics.npy"

_IMAGE_SIDE = 224
_PATCH_SIDE = 16
_VIEWS = 2
_STUDIES_PER_BATCH = 4
# Keeps a channel that barely varies in training from being blown up.
_MIN_SPREAD = 1e-2

Backbone = Callable[[Tensor], Tensor]
"""From grey images [B, 1, side, side] in 0..1 to feature maps [B, channels, regions, regions]."""


def write_features(
    views: Sequence[Sequence[Path]],
    training_studies: int,
    settings: DataSettings,
    folder: Path,
    on_progress: OnProgress,
) -> None:
    """Write [studies, regions, channels], standardised per channel over the first studies."""
    backbone = _load_backbone(settings)
    channels = _VIEWS * backbone(torch.zeros(1, 1, _IMAGE_SIDE, _IMAGE_SIDE)).shape[1]
    shape = (len(views), settings.regions**2, channels)
    features = np.lib.format.open_memmap(folder / FEATURES_FILE, "w+", np.float16, shape)
    batches = [slice(i, i + _STUDIES_PER_BATCH) for i in range(0, len(views), _STUDIES_PER_BATCH)]
    for batch in batches:
        features[batch] = _extract(backbone, views[batch]).numpy()
        on_progress(Progress("features", min(batch.stop, len(views)), len(views)))

    moments = np.zeros((2, channels))
    for study in features[:training_studies]:
        values = study.astype(np.float64)
        moments += values.mean(0), (values**2).mean(0)
    mean, mean_square = moments / training_studies
    spread = np.sqrt(np.maximum(mean_square - mean**2, _MIN_SPREAD**2))
    np.save(folder / STATISTICS_FILE, np.stack([mean, spread]))
    for batch in batches:
        features[batch] = (features[batch] - mean) / spread
    features.flush()


def read_image(path: Path) -> Tensor:
    """Grey [1, side, side] in 0..1."""
    try:
        with Image.open(path) as image:
            white = 2**16 - 1 if image.mode.startswith("I") else 2**8 - 1
            grey = image.convert("F").resize((_IMAGE_SIDE,) * 2, Image.Resampling.BILINEAR)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the image {path}: {error}") from None
    return torch.from_numpy(np.asarray(grey) / white).unsqueeze(0)


def _extract(backbone: Backbone, views: Sequence[Sequence[Path]]) -> Tensor:
    """The first two views of each study, side by side along channels. A single one counts twice."""
    images = [read_image(paths[view % len(paths)]) for paths in views for view in range(_VIEWS)]
    maps = backbone(torch.stack(images))
    return maps.reshape(len(views), _VIEWS * maps.shape[1], -1).mT


def _load_backbone(settings: DataSettings) -> Backbone:
    side = settings.regions
    if settings.backbone == "patches":
        return lambda images: F.pixel_unshuffle(
            F.adaptive_avg_pool2d(images, side * _PATCH_SIDE), _PATCH_SIDE
        )

    import timm  # takes seconds, and only importing a dataset needs it

    device = default_device()
    try:
        network = timm.create_model(
            settings.backbone.removeprefix("timm/"), pretrained=True, features_only=True
        )
    except Exception as error:  # timm and the hub's client share no base class
        raise InputError(f"cannot load the backbone {settings.backbone!r}: {error}") from error
    network.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    config = timm.data.resolve_model_data_config(network)  # type: ignore[attr-defined,no-untyped-call]
    mean, spread = (torch.tensor(config[key]).view(3, 1, 1).to(device) for key in ("mean", "std"))

    @torch.no_grad()
    def backbone(images: Tensor) -> Tensor:
        colour = (images.to(device) - mean) / spread
        with autocast(device, "bf16" if has_bf16(device) else "fp32"):
            maps = network(colour.contiguous(memory_format=torch.channels_last))[-1]
        return F.adaptive_avg_pool2d(maps.float(), side).cpu()

    return backbone
