"""Searches, imports and pretrainings as one kind of thing: work with a status."""

from dataclasses import dataclass

from sqlalchemy import Connection

from rewardtune.search_service.schemas.assets import Asset, Base, Dataset
from rewardtune.search_service.schemas.searches import ACTIVE, Search, Status
from rewardtune.search_service.schemas.upkeep import WorkKind
from rewardtune.search_service.store import assets, searches


@dataclass(frozen=True)
class Work:
    kind: WorkKind
    name: str


def look_up(db: Connection, work: Work) -> Search | Asset:
    if work.kind == "search":
        return searches.get(db, work.name)
    return assets.get(db, Dataset if work.kind == "dataset" else Base, work.name)


def set_status(db: Connection, work: Work, status: Status, error: str | None = None) -> bool:
    """Leaves alone work that has ended, and then returns False."""
    stored = look_up(db, work)
    if stored.status not in ACTIVE:
        return False
    if isinstance(stored, Asset):
        stored.status, stored.error = status, error
        assets.save(db, stored)
    elif status == "running":
        searches.start(db, work.name)
    else:
        searches.halt(db, work.name, status, error)
    return True


def requeue_interrupted(db: Connection) -> list[Work]:
    """For when no coordinator lives, so nothing is really running. Returns all that is queued."""
    statuses = {
        **{Work("dataset", each.name): each.status for each in assets.list_all(db, Dataset)},
        **{Work("base", each.name): each.status for each in assets.list_all(db, Base)},
        **{Work("search", each.id): each.status for each in searches.active(db)},
    }
    for work, status in statuses.items():
        if status == "running" and work.kind == "search":
            searches.interrupt(db, work.name)
        elif status == "running":
            set_status(db, work, "queued")
    return [work for work, status in statuses.items() if status in ACTIVE]
