"""Where an import found its images, and what it left out. Neither is part of a dataset's content.

Both files have a JSON line per study, so that a server never holds all of one.
"""

import json
import mmap
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from itertools import islice
from pathlib import Path

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.importing.report import LeftOut
from rewardtune.trainer.storage.files import atomic_path

_IMAGES_FILE, _LEFT_OUT_FILE = PROVENANCE_FILES = "images.jsonl", "left_out.jsonl"


def write_images(folder: Path, studies: Iterable[tuple[str, Sequence[Path]]]) -> None:
    _write(folder / _IMAGES_FILE, ([name, *map(str, paths)] for name, paths in studies))


def write_left_out(folder: Path, left_out: Iterable[LeftOut]) -> None:
    _write(folder / _LEFT_OUT_FILE, map(astuple, left_out))


def study_images(folder: Path, study_id: str) -> tuple[Path, ...]:
    """The frontal and lateral image, where they were at the import. No copy of them is kept."""
    if not (file := folder / _IMAGES_FILE).is_file():
        raise InputError(f"{file} is missing. Add the dataset again")
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as lines:
        start = lines.find(f"\n[{json.dumps(study_id)},".encode())
        if start < 0:
            raise InputError(f"the dataset has no study {study_id!r}")
        lines.seek(start + 1)
        return tuple(map(Path, json.loads(lines.readline())[1:]))


def read_left_out(folder: Path, start: int = 0, stop: int | None = None) -> list[LeftOut]:
    if not (file := folder / _LEFT_OUT_FILE).is_file():
        raise InputError(f"{file} is missing. Add the dataset again")
    with file.open("rb") as lines:
        lines.readline()
        return [LeftOut(*json.loads(line)) for line in islice(lines, start, stop)]


def _write(file: Path, rows: Iterable[object]) -> None:
    """Every row begins with a line break, by which it is found."""
    with atomic_path(file) as partial, partial.open("w", encoding="ascii") as lines:
        lines.writelines(f"\n{json.dumps(row)}" for row in rows)
