"""Measuring and removing what lies in a home folder. A link is removed, and never followed."""

import shutil
import stat
import uuid
from contextlib import suppress
from pathlib import Path

from rewardtune.search_service.home import Home


def size_of(path: Path) -> int:
    size = 0
    for file in (path, *(() if path.is_symlink() else path.rglob("*"))):
        with suppress(FileNotFoundError):  # Work that was just cancelled may still be writing.
            status = file.lstat()
            size += status.st_size * stat.S_ISREG(status.st_mode)
    return size


def throw_away(home: Home, path: Path) -> None:
    """It takes no time, so a lock may be held. `empty_trash` then frees the room."""
    try:
        home.scratch.mkdir(exist_ok=True)
        path.rename(home.scratch / f"{uuid.uuid4().hex}.trash")
    except OSError:  # On a full disk, even a new name may find no room.
        _remove(path)


def empty_trash(home: Home) -> None:
    for trash in home.scratch.glob("*.trash"):
        _remove(trash)


def _remove(path: Path) -> None:
    with suppress(FileNotFoundError):  # Another got there first.
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
