"""Any vision model that the transformers library can load, from the hub or from a folder."""

import hashlib
import inspect
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from rewardtune.trainer.data.studies import OwnBackbone
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.hardware import default_device


def identify(location: str) -> OwnBackbone:
    """As it is now. A name or a folder may come to hold other weights."""
    return OwnBackbone(location, _load(location)[1])


def maps_by(backbone: OwnBackbone) -> Callable[[Tensor], Tensor]:
    """From grey images [B, 1, side, side] in 0..1 to its last maps [B, channels, rows, columns]."""
    maps, digest = _load(backbone.location)
    if digest != backbone.digest:
        raise InputError(f"{backbone.location} no longer has the weights of the dataset's import")
    return maps


@lru_cache(maxsize=1)
def _load(location: str) -> tuple[Callable[[Tensor], Tensor], str]:
    try:
        from transformers import AutoImageProcessor, AutoModel
    except ImportError:
        raise InputError(
            "a backbone of your own needs transformers: "
            "run `pip install '.[backbones]'` in rewardtune's source folder"
        ) from None
    # It runs no code and unpickles nothing of the model's. Another attention could name a kernel.
    safely: dict[str, Any] = {"use_safetensors": True, "attn_implementation": "eager"}
    try:
        whole = AutoModel.from_pretrained(
            location, trust_remote_code=False, dtype=torch.float32, **safely
        )
        processor = AutoImageProcessor.from_pretrained(location, trust_remote_code=False)
        mean, spread = (
            torch.tensor(rgb).view(-1, 1, 1) for rgb in (processor.image_mean, processor.image_std)
        )
    except Exception as error:  # transformers and the hub's client share no base class
        raise InputError(f"cannot load the backbone {location!r}: {error}") from error

    network = getattr(whole, "vision_model", whole).eval()  # CLIP's kind has a text model too.
    digest = hashlib.sha256()
    for name, value in {**network.state_dict(), "mean": mean, "spread": spread}.items():
        if "pooler" not in name:  # Unused, and drawn at random where a classifier's file lacks it.
            digest.update(value.contiguous().numpy().data)
    takes = inspect.signature(network.forward).parameters
    options = {name: True for name in ("interpolate_pos_encoding",) if name in takes}
    device = default_device()
    network.to(device)

    def maps(images: Tensor) -> Tensor:
        colour = ((images - mean) / spread).to(device)
        last: Tensor = network(pixel_values=colour, **options).last_hidden_state
        if last.ndim == 4:
            return last
        side = math.isqrt(last.shape[1])  # A class token and registers come before the patches.
        return last[:, -(side**2) :].mT.reshape(len(last), -1, side, side)

    return maps, digest.hexdigest()[:24]
