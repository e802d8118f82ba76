"""Tensors with a JSON header in one safetensors file, whose checksum tells damage."""

import json
import zlib
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.files import atomic_path

Tensors = dict[str, Tensor]


def write_tensors(path: Path, header: object, tensors: Tensors) -> None:
    text, on_host = json.dumps(header), {name: value.cpu() for name, value in tensors.items()}
    # Not by safetensors' own writer, whose errors hide a full disk's errno.
    with atomic_path(path) as partial:
        partial.write_bytes(save(on_host, {"header": text, "crc32": _checksum(text, on_host)}))


def read_tensors(path: Path) -> tuple[Any, Tensors]:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error}") from None
    except SafetensorError as error:
        raise InputError(f"the model {path} is damaged: {error}") from None
    if metadata.get("crc32") != _checksum(metadata.get("header", ""), tensors):
        raise InputError(f"the model {path} is damaged: its checksum does not match")
    return json.loads(metadata["header"]), tensors


def _checksum(header: str, tensors: Tensors) -> str:
    checksum = zlib.crc32(header.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().data, zlib.crc32(name.encode(), checksum))
    return f"{checksum:08x}"
