"""A worker's GPU. Ray counts what the driver shows, which is not always what torch can use."""

import gc
import os
import socket
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from rewardtune.search_service.errors import WorkFailedError


def has_a_driver() -> bool:
    """A guess at whether this machine has a GPU, which loads no library."""
    return Path("/dev/nvidiactl").exists()


def is_assigned() -> bool:
    return bool(os.environ["CUDA_VISIBLE_DEVICES"])


@cache
def require_usable() -> None:
    """Otherwise the work would fall back to the CPU unseen, or fail far from its cause."""
    import torch

    try:
        # A kernel and its result, since a card that torch has no code for counts as available.
        torch.ones(1, device="cuda").add(1).item()
    except (AssertionError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise WorkFailedError(
            f"torch {torch.__version__} cannot use GPU {os.environ['CUDA_VISIBLE_DEVICES']} of "
            f"{socket.gethostname()}: {cause}. Install a build of torch for that card and driver, "
            "or update the driver. To train on the CPU, set REWARDTUNE_GPUS_PER_TRIAL=0."
        ) from None


def release_memory() -> None:
    """An idle worker leaves the GPU's memory to the workers of other searches."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        gc.collect()  # Tensors in reference cycles would count as in use.
        with suppress(RuntimeError):  # After a CUDA error, whose own message says more.
            torch.cuda.empty_cache()
