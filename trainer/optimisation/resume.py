"""What an interrupted training needs to go on, bit for bit, from where it was last saved."""

import os
import time
from pathlib import Path
from typing import Any

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.files import fingerprint
from rewardtune.trainer.storage.tensor_file import Tensors, read_tensors, write_tensors

RESUME_FILE = "resume.safetensors"
SECONDS_BETWEEN_SAVES = float(os.environ.get("REWARDTUNE_CHECKPOINT_SECONDS", 60))


class ResumeFile:
    def __init__(self, folder: Path, training: object) -> None:
        """`training` is a JSON value of all that decides the result."""
        self._path, self._training = folder / RESUME_FILE, fingerprint(training)
        self._saved_at = time.monotonic()

    def load(self) -> tuple[dict[str, Any], dict[str, Tensors]] | None:
        """None if the file is missing, damaged or of another training: that only costs time."""
        try:
            header, tensors = read_tensors(self._path)
        except InputError:
            return None
        if header["training"] != self._training:
            return None
        groups: dict[str, Tensors] = {group: {} for group in header["groups"]}
        for path, value in tensors.items():
            group, name = path.split("/")
            groups[group][name] = value
        return header["notes"], groups

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES

    def save(self, notes: dict[str, Any], **groups: Tensors) -> None:
        tensors = {
            f"{group}/{name}": value
            for group, members in groups.items()
            for name, value in members.items()
        }
        header = {"training": self._training, "groups": list(groups), "notes": notes}
        write_tensors(self._path, header, tensors)
        self._saved_at = time.monotonic()

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
