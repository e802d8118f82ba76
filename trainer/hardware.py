"""Choosing the device and the precision, and keeping a run's randomness to itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np
import torch

from rewardtune.trainer.settings import Precision

# Narrower models spend more on casts than bf16 saves them in products.
_MIN_BF16_WIDTH = 512
# Narrower models' operations are too short to share, and each would wait for the slowest thread.
_MIN_THREADED_WIDTH = 256


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"


def resolve_precision(
    precision: Precision, device: torch.device, width: int
) -> Literal["fp32", "bf16"]:
    if precision != "auto":
        return precision
    pays = device.type == "cuda" and width >= _MIN_BF16_WIDTH
    return "bf16" if pays and torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"


def autocast(device: torch.device, precision: Literal["fp32", "bf16"]) -> torch.autocast:
    # A CUDA graph cannot use autocast's cache of weights, and the large ones are cast once anyway.
    return torch.autocast(device.type, torch.bfloat16, precision == "bf16", cache_enabled=False)


def compute_dtype(device: torch.device) -> torch.dtype:
    """The type of matrix products here and now."""
    if torch.is_autocast_enabled(device.type):
        return torch.get_autocast_dtype(device.type)
    return torch.get_default_dtype()


@contextmanager
def threads_for(width: int) -> Iterator[None]:
    allowed = torch.get_num_threads()
    torch.set_num_threads(allowed if width >= _MIN_THREADED_WIDTH else 1)
    try:
        yield
    finally:
        torch.set_num_threads(allowed)


@contextmanager
def seeded(seed: int | tuple[int, ...], device: torch.device) -> Iterator[None]:
    """Seed torch for the block, and give the caller's generators back afterwards.

    Training seeds every step by its number, so resuming needs no generator's state.
    """
    mixed = int(np.random.SeedSequence(seed).generate_state(1)[0])
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(mixed)
        if device.type == "cuda":
            torch.cuda.manual_seed(mixed)
        yield
