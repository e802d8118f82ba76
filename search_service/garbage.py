"""Freeing the room that checkpoints take. Scores, reports, bases and answers always stay."""

import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from search_service.attempts import Record
from search_service.home import Home
from search_service.schemas.assets import Base, Dataset
from search_service.schemas.searches import ACTIVE
from search_service.schemas.upkeep import Garbage, Removable
from search_service.store import assets, memo, searches
from search_service.store.database import Database


def find_garbage(home: Home, database: Database) -> Garbage:
    with database.read() as db:
        return _total([_item(home, path) for path in _unneeded(home, db)])


def collect_garbage(home: Home, database: Database, ids: Collection[str]) -> Garbage:
    """Remove those of the items that are still not needed."""
    removed, chosen = [], set(ids)
    home.scratch.mkdir(exist_ok=True)
    # Under the write lock no search can come to need an item, and moving one takes no time.
    with database.write() as db:
        for path in _unneeded(home, db):
            if (item := _item(home, path)).id in chosen:
                path.rename(home.scratch / f"{uuid.uuid4().hex}.trash")
                removed.append(item)
    for trash in home.scratch.glob("*.trash"):
        with suppress(FileNotFoundError):  # Another collection got there first.
            shutil.rmtree(trash) if trash.is_dir() else trash.unlink()
    return _total(removed)


def _unneeded(home: Home, db: Connection) -> Iterator[Path]:
    trials = memo.finished_by_key(db)
    # A table's trials, which may be most of all, have no folder.
    on_disk = {folder.name for folder in home.models.glob("*")}
    for key in sorted(trials.keys() & on_disk - searches.models_to_keep(db)):
        folder, finished = home.model(key), trials[key]
        # With a record, it is whole, and only its driver died before storing that.
        if not finished and not Record.path(folder).exists():
            yield folder
        elif finished and home.checkpoint(key).exists():
            yield home.checkpoint(key)
    prepared = [*assets.list_all(db, Dataset), *assets.list_all(db, Base)]
    if not any(asset.status in ACTIVE for asset in prepared):
        yield from sorted(home.unfinished.glob("*"))


def _item(home: Home, path: Path) -> Removable:
    size = 0
    for file in (path, *path.rglob("*")):
        with suppress(FileNotFoundError):  # Work that was just cancelled may still be writing.
            size += file.stat().st_size * file.is_file()
    return Removable(
        id=str(path.relative_to(home.root)),
        kind="checkpoint" if path.is_file() else "unfinished",
        bytes=size,
    )


def _total(items: list[Removable]) -> Garbage:
    return Garbage(bytes=sum(item.bytes for item in items), items=items)
