"""From a study's images to its regional features."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from rewardtune.trainer.data.images import Pixels
from rewardtune.trainer.data.own_backbone import maps_by
from rewardtune.trainer.data.studies import OwnBackbone
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.hardware import default_device
from rewardtune.trainer.settings import GIVEN_FEATURES, DataSettings

Features = NDArray[np.float16]
"""[studies, regions, channels]"""
Statistics = NDArray[np.float64]
"""[2, channels]: means and spreads."""
Backbone = Callable[[Tensor], Tensor]
"""From grey images [B, 1, side, side] in 0..1 to feature maps [B, channels, rows, columns]."""

_PATCH_SIDE = 16
_VIEWS = 2
_LARGEST = float(np.finfo(np.float16).max)
_STUDIES_PER_BATCH = 4


def raw_features(
    studies: Sequence[Sequence[Pixels]], settings: DataSettings, own: OwnBackbone | None = None
) -> Features:
    """A study's two views lie side by side along channels. A single one counts twice."""
    backbone = _load_backbone(settings, own)
    rows = []
    for start in range(0, len(studies), _STUDIES_PER_BATCH):
        batch = studies[start : start + _STUDIES_PER_BATCH]
        images = np.stack([views[view % len(views)] for views in batch for view in range(_VIEWS)])
        with torch.no_grad():
            maps = backbone(torch.from_numpy(images).unsqueeze(1))
        maps = F.adaptive_avg_pool2d(maps, settings.regions).cpu()
        rows.append(maps.reshape(len(batch), _VIEWS * maps.shape[1], -1).mT.half())
    features = torch.cat(rows).contiguous()
    if not features.isfinite().all():
        raise InputError(f"the backbone {settings.backbone!r} gives values too large for 16 bits")
    return features.numpy()


def standardised(features: Features, statistics: Statistics) -> Features:
    mean, spread = statistics
    # Study by study, since the arithmetic takes four times the room of its result.
    scaled = (((study - mean) / spread).clip(-_LARGEST, _LARGEST) for study in features)
    return np.stack([study.astype(np.float16) for study in scaled])


@lru_cache(maxsize=1)
def _load_backbone(settings: DataSettings, own: OwnBackbone | None) -> Backbone:
    name = settings.backbone
    if own:
        return maps_by(own)
    if name == GIVEN_FEATURES:
        raise InputError(
            "this model cannot read images, since its dataset's features were computed elsewhere: "
            "export it, and give such features to `Generator.write_from_features`"
        )
    if not settings.backbone_is_built_in:
        raise InputError(f"no backbone named {name!r} is registered")
    if name == "patches":
        return lambda images: F.pixel_unshuffle(
            F.adaptive_avg_pool2d(images, settings.regions * _PATCH_SIDE), _PATCH_SIDE
        )
    try:
        return _timm_backbone(name.removeprefix("timm/"), settings.image_side)
    except Exception as error:  # timm and the hub's client share no base class
        raise InputError(
            f"cannot load the backbone {name!r}. Check its name, and that this machine can "
            "download it. An import's log has the details."
        ) from error


def _timm_backbone(name: str, image_side: int) -> Backbone:
    import timm  # takes seconds
    from timm.models import get_pretrained_cfg

    device, known = default_device(), get_pretrained_cfg(name)
    if known is None:
        raise InputError("timm has no pretrained model of that name")
    # A transformer is built for one size of image, and norms its last map apart from its blocks.
    is_transformer = known.fixed_input_size
    options: dict[str, Any] = (
        {"img_size": image_side} if is_transformer else {"features_only": True}
    )
    network: Any = timm.create_model(name, pretrained=True, **options)
    network.eval().to(device, memory_format=torch.channels_last)
    mean, spread = (torch.tensor(rgb).view(3, 1, 1).to(device) for rgb in (known.mean, known.std))
    maps_of = (
        partial(network.forward_intermediates, indices=1, norm=True, intermediates_only=True)
        if is_transformer
        else network
    )

    def backbone(images: Tensor) -> Tensor:
        colour = (images.to(device) - mean) / spread
        # In fp32 on all hardware, since a dataset's content id does not say where it was made.
        maps: Tensor = maps_of(colour.contiguous(memory_format=torch.channels_last))[-1]
        if getattr(network, "output_fmt", None) == "NHWC" and not is_transformer:
            maps = maps.permute(0, 3, 1, 2)
        return maps

    return backbone
