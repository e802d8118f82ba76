"""Looking through the data folders for something to import."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

from rewardtune.search_service.schemas.folders import Folder, FolderEntry
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.allowed_paths import AllowedPaths

MOST_LISTED = 200
# A folder of images may hold millions of names, and a request must not wait for them all.
MOST_READ = 50_000


def list_data_folders(allowed: AllowedPaths) -> Folder:
    paths = map(str, dict.fromkeys(allowed.folders or ()))
    return Folder(path=None, entries=[FolderEntry(name=p, path=p, is_folder=True) for p in paths])


def list_folder(allowed: AllowedPaths, given: Path, containing: str = "") -> Folder:
    from rewardtune.trainer.data.images import IMAGE_SUFFIXES
    from rewardtune.trainer.importing.listing import Source
    from rewardtune.trainer.importing.recognition import recognise

    # Not resolved, so that going up from a linked folder leads back to the link's.
    path = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111
    try:
        with os.scandir(allowed.admit(path)) as scan:
            read = list(islice(scan, MOST_READ))
    except OSError as error:
        raise InputError(f"cannot read the folder {path}: {error.strerror}") from None
    source, is_whole = Source(path, allowed=allowed), len(read) < MOST_READ
    wanted = [
        FolderEntry(name=entry.name, path=entry.path, is_folder=_is_folder(entry))
        for entry in read
        if not entry.name.lower().endswith(IMAGE_SUFFIXES)
        and _is_shown(entry.name)
        and containing.casefold() in entry.name.casefold()
    ]
    wanted.sort(key=lambda entry: (not entry.is_folder, entry.name.casefold()))
    folder = Folder(
        path=str(path),
        parent=str(path.parent) if path != path.parent and source.has(path.parent) else None,
        entries=[entry for entry in wanted[:MOST_LISTED] if source.has(Path(entry.path))],
        is_cut=not is_whole or len(wanted) > MOST_LISTED,
    )
    if is_whole:
        with suppress(InputError):
            folder.layout = recognise(source).name
    return folder


def _is_shown(name: str) -> bool:
    """No request could spell a name that is not valid Unicode."""
    return not name.startswith(".") and name.encode(errors="ignore").decode() == name


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links, or one into a folder that is closed to us
        return False
