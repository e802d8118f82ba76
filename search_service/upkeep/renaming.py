"""Renaming. Nothing in the memo holds a name, so no key changes."""

import shutil
from contextlib import suppress

from sqlalchemy import Connection

from rewardtune.search_service.errors import ConflictError
from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.workshops import workshop_of
from rewardtune.search_service.schemas.assets import Asset, Dataset
from rewardtune.search_service.schemas.searches import ACTIVE, Search
from rewardtune.search_service.store import assets, searches
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.store.dependents import dependents_of, follow_renaming
from rewardtune.search_service.store.naming import bearers_of
from rewardtune.search_service.upkeep.backup import between_backups
from rewardtune.search_service.upkeep.files import throw_away
from rewardtune.search_service.upkeep.refusals import refuse_if_needed, refuse_if_under_way
from rewardtune.trainer.storage.files import atomic_path


def rename(home: Home, database: Database, work: Search | Asset, name: str) -> None:
    """The caller keeps work from starting meanwhile, and empties the trash afterwards."""
    if name == work.name:
        return
    if isinstance(work, Search):
        with database.write() as db:
            _rename_search(db, work, name)
        return
    if isinstance(work, Dataset):
        _rename_dataset(home, database, work, name)
    else:
        with database.write() as db:
            _rename_asset(db, work, name)
    kind = assets.kind_of(type(work))
    with suppress(FileNotFoundError):
        home.log_of(kind, work.name).replace(home.log_of(kind, name))


def _rename_search(db: Connection, search: Search, name: str) -> None:
    if others := bearers_of(db, name) - {search.id}:
        raise ConflictError(f"name: {name!r} already stands for the search {min(others)}.")
    searches.change(db, search.id, name=name)


def _rename_asset(db: Connection, asset: Asset, name: str) -> None:
    refuse_if_under_way(asset)
    # Their processes have read the old name, and will look it up.
    at_work = [each for each in dependents_of(db, asset) if each.status in ACTIVE]
    refuse_if_needed(asset, at_work, "Rename it when that work has ended.")
    holder = assets.find(db, type(asset), name)
    if holder and assets.is_listed(holder):
        kind = assets.kind_of(type(asset))
        raise ConflictError(f"name: there is already a {kind} named {name!r}.")
    follow_renaming(db, asset, name)
    assets.remove(db, asset)
    assets.save(db, asset.model_copy(update={"name": name}))


def _rename_dataset(home: Home, database: Database, dataset: Dataset, name: str) -> None:
    """Its lists are copied before its name changes, so after a crash either name finds them."""
    old, new = home.imported(dataset.name), home.imported(name)
    with between_backups(home):
        with database.write() as db:
            _rename_asset(db, dataset, name)
            renamed = assets.get(db, Dataset, name)
            workshop, new_workshop = (workshop_of(db, home, each) for each in (dataset, renamed))
            for left_by_another in (new, new_workshop):
                throw_away(home, left_by_another)
            try:
                for file in old.glob("*"):
                    with atomic_path(new / file.name) as copy:
                        shutil.copyfile(file, copy)
            except OSError as error:
                raise ConflictError(f"Cannot copy {old} to {new}: {error.strerror}.") from None
        throw_away(home, old)
        with suppress(FileNotFoundError):
            workshop.rename(new_workshop)
