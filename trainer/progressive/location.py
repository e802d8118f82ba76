"""Where a model's BART lies. A base holds the file, and its trials and blends say where."""

import json
import os
from pathlib import Path

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.files import write_json

BART_FILE = "bart.safetensors"
# Not a link, which backups and some file systems would lose.
_POINTER_FILE = "bart.json"


def bart_path(model: Path) -> Path:
    """Nothing lies there unless the model in that folder is `progressive`."""
    pointer = model / _POINTER_FILE
    if not pointer.exists():
        return model / BART_FILE
    try:
        return Path(os.path.realpath(model / json.loads(pointer.read_bytes())))
    except (ValueError, TypeError) as error:
        raise InputError(f"{pointer} is damaged: {error}") from None


def share_bart(source: Path, target: Path) -> None:
    """Let the model in `target` use the BART of that in `source`, if it has one."""
    if (path := bart_path(source)).exists():
        # Relative, so that the home folder can be moved.
        write_json(target / _POINTER_FILE, os.path.relpath(path.resolve(), target.resolve()))
