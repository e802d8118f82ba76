"""Writing files so that a reader sees all of one or none, and naming things by their content."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False)


@contextmanager
def atomic_path(target: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a path to write, which replaces `target` if the block succeeds.

    After a power cut too, `target` is the old file or the whole new one. That takes a wait for the
    disk, which a file that is rewritten often and may be lost can save with `durable=False`.
    """
    new_folders = [folder for folder in target.parents if not folder.exists()]
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield partial
        if durable:
            sync_file(partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    if durable:
        for entry in (target, *new_folders):
            sync_folder(entry.parent)


def write_json(target: Path, value: object, *, durable: bool = True) -> None:
    with atomic_path(target, durable=durable) as partial:
        partial.write_text(json.dumps(value, allow_nan=False), encoding="utf-8")


def sync_file(path: Path) -> None:
    """Wait until what was written to it is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_folder(folder: Path) -> None:
    """Wait until the names in it are on the disk."""
    with suppress(OSError):  # Some network file systems sync only files.
        sync_file(folder)


def fingerprint(value: object) -> str:
    """Name a JSON value by its content, whatever the order of its keys."""
    return hashlib.sha256(_CANONICAL.encode(value).encode()).hexdigest()[:24]
