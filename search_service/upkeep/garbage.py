"""Freeing the room that ended work takes. Scores, reports, bases and answers always stay."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from rewardtune.search_service.home import Home
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.searches import ACTIVE
from rewardtune.search_service.schemas.upkeep import Garbage, GarbageKind, Removable
from rewardtune.search_service.store import assets, history, memo, searches
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.tracking.records import Record

# The service's own logs never end, and a short one is worth more than its room.
LONG_LOG_BYTES = 10**6
_LOGS_OF_WORK = ("search-", "trial-", "dataset-", "base-")


def find_garbage(home: Home, database: Database) -> Garbage:
    with database.read() as db:
        return _total(list(_unneeded(home, db)))


def collect_garbage(home: Home, database: Database, ids: Collection[str]) -> Garbage:
    """Remove those of the items that are still not needed."""
    chosen = set(ids)
    # Under the write lock no search can come to need an item, and moving one takes no time.
    with database.write() as db:
        removed = [item for item in _unneeded(home, db) if item.id in chosen]
        for item in removed:
            path = home.root / item.id
            _clear_log(path) if item.kind == "log" else _throw_away(home, path)
    for trash in home.scratch.glob("*.trash"):
        with suppress(FileNotFoundError):  # Another collection got there first.
            _remove(trash)
    return _total(removed)


def _unneeded(home: Home, db: Connection) -> Iterator[Removable]:
    datasets = assets.list_all(db, Dataset)
    preparing = [each for each in (*datasets, *assets.list_all(db, Base)) if each.status in ACTIVE]
    yield from _models(home, db)
    if not preparing:
        yield from (_item(home, path, "unfinished") for path in sorted(home.unfinished.glob("*")))
    # A dataset's own is how its X-rays are found.
    in_use = {
        home.imported(each.name)
        for each in datasets
        if each.status in ACTIVE or (each.status == "finished" and not each.dry_run)
    }
    for folder in sorted(set(home.imports.glob("*")) - in_use):
        yield _item(home, folder, "import")
    yield from _logs(home, db, preparing=bool(preparing))


def _models(home: Home, db: Connection) -> Iterator[Removable]:
    trials = memo.finished_by_key(db)
    # A table's trials, which may be most of all, have no folder.
    on_disk = {folder.name for folder in home.models.glob("*")}
    for key in sorted(trials.keys() & on_disk - searches.models_to_keep(db)):
        folder, finished = home.model(key), trials[key]
        # With a record, it is whole, and only its driver died before storing that.
        if not finished and not Record.path(folder).exists():
            yield _item(home, folder, "unfinished")
        elif finished and home.checkpoint(key).exists():
            yield _item(home, home.checkpoint(key), "checkpoint")


def _logs(home: Home, db: Connection, preparing: bool) -> Iterator[Removable]:
    growing = ["dataset-", "base-"] if preparing else []
    for search in searches.active(db):
        growing.append(f"search-{search.id}")
        if not search.plan.subject.is_recorded:
            growing += (f"trial-{trial.key}" for trial in history.each_trial(db, search.id))
    for log in sorted(home.events.parent.glob("*.log*")):
        if not log.name.startswith(tuple(growing)):
            item = _item(home, log, "log")
            if log.name.startswith(_LOGS_OF_WORK) or item.bytes >= LONG_LOG_BYTES:
                yield item


def _item(home: Home, path: Path, kind: GarbageKind) -> Removable:
    size = 0
    for file in (path, *path.rglob("*")):
        with suppress(FileNotFoundError):  # Work that was just cancelled may still be writing.
            size += file.stat().st_size * file.is_file()
    return Removable(id=str(path.relative_to(home.root)), kind=kind, bytes=size)


def _total(items: list[Removable]) -> Garbage:
    return Garbage(bytes=sum(item.bytes for item in items), items=items)


def _clear_log(log: Path) -> None:
    """A process may have it open. Removing it would then free nothing, and hide later lines."""
    os.truncate(log, 0)
    if log.name.startswith(_LOGS_OF_WORK):
        log.unlink()


def _throw_away(home: Home, path: Path) -> None:
    try:
        home.scratch.mkdir(exist_ok=True)
        path.rename(home.scratch / f"{uuid.uuid4().hex}.trash")
    except OSError:  # On a full disk, even a new name may find no room.
        _remove(path)


def _remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink()
