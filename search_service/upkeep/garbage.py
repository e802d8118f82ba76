"""Freeing the room that ended work takes. Scores, reports, bases and answers always stay."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from sqlalchemy import Connection

from rewardtune.search_service.home import Home
from rewardtune.search_service.schemas.assets import Asset, Base, Dataset
from rewardtune.search_service.schemas.searches import ACTIVE
from rewardtune.search_service.schemas.upkeep import Garbage, GarbageKind, Removable
from rewardtune.search_service.store import assets, deletions, history, memo, searches
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.store.dependents import tables_in_use
from rewardtune.search_service.tracking.records import Record
from rewardtune.search_service.upkeep.files import empty_trash, size_of, throw_away

# The service's own logs never end, and a short one is worth more than its room.
LONG_LOG_BYTES = 10**6
_LOGS_OF_WORK = ("search-", "trial-", "dataset-", "base-")


def find_garbage(home: Home, database: Database) -> Garbage:
    with database.read() as db:
        return total(list(_unneeded(home, db)))


def collect_garbage(home: Home, database: Database, ids: Collection[str]) -> Garbage:
    """Remove those of the items that are still not needed."""
    chosen = set(ids)
    # Under the write lock no search can come to need an item, and moving one takes no time.
    with database.write() as db:
        removed = [item for item in _unneeded(home, db) if item.id in chosen]
        for item in removed:
            path = home.root / item.id
            _clear_log(path) if item.kind == "log" else throw_away(home, path)
    empty_trash(home)
    return total(removed)


def _unneeded(home: Home, db: Connection) -> Iterator[Removable]:
    datasets = assets.list_all(db, Dataset)
    named = [*datasets, *assets.list_all(db, Base)]
    preparing = [each for each in named if each.status in ACTIVE]
    # A table's trials, which may be most of all, have no folder.
    on_disk = {folder.name for folder in home.models.glob("*")}
    kept = searches.models_to_keep(db) | deletions.own_trials_of_deleted(db)
    yield from removable_models(home, db, on_disk - kept)
    if not preparing:
        yield from _left_by_deletions(home, db, named)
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


def _left_by_deletions(home: Home, db: Connection, named: list[Asset]) -> Iterator[Removable]:
    in_use = {content_folder(home, each) for each in named} | set(
        map(home.table, tables_in_use(db))
    )
    for path in (home.root / each for each in deletions.given_up(db)):
        if path.exists() and path not in in_use:
            yield _item(home, path, "deleted")


def content_folder(home: Home, asset: Asset) -> Path | None:
    if not (content_id := assets.content_of(asset)):
        return None
    return home.model(content_id) if isinstance(asset, Base) else home.dataset(content_id)


def removable_models(home: Home, db: Connection, keys: set[str]) -> Iterator[Removable]:
    """Of trials that no search needs."""
    trials = memo.finished_by_key(db)
    for key in sorted(trials.keys() & keys):
        folder, finished = home.model(key), trials[key]
        # With a record, it is whole, and only its driver died before storing that.
        if not finished and folder.exists() and not Record.path(folder).exists():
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
    return Removable(id=str(path.relative_to(home.root)), kind=kind, bytes=size_of(path))


def total(items: list[Removable]) -> Garbage:
    return Garbage(bytes=sum(item.bytes for item in items), items=items)


def _clear_log(log: Path) -> None:
    """A process may have it open. Removing it would then free nothing, and hide later lines."""
    os.truncate(log, 0)
    if log.name.startswith(_LOGS_OF_WORK):
        log.unlink()
