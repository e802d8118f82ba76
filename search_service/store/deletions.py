"""Removing rows, and remembering what the memo and `gc` still need to know of them."""

from typing import Any

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.sqlite import insert

from rewardtune.search_service.schemas.searches import Search
from rewardtune.search_service.store.searches import next_revision
from rewardtune.search_service.store.tables import (
    deleted_files,
    deleted_searches,
    rounds,
    search_trials,
    searches,
)


def delete_search(db: Connection, search: Search) -> None:
    row = db.execute(select(searches.c.plan, searches.c.created_at).filter_by(id=search.id)).one()
    has_own_files = not (search.plan.training or search.plan.subject.is_recorded)
    db.execute(
        insert(deleted_searches).values(
            revision=next_revision(db),
            created_at=row.created_at,
            subject=row.plan.get("subject"),
            own_trials=sorted(unshared_keys(db, search.id)) if has_own_files else [],
        )
    )
    for table in (rounds, search_trials):
        db.execute(delete(table).filter_by(search=search.id))
    db.execute(delete(searches).filter_by(id=search.id))


def unshared_keys(db: Connection, search_id: str) -> set[str]:
    """Of the trials that no other search has asked for."""
    keys, is_ours = select(search_trials.c.key), search_trials.c.search == search_id
    return set(db.scalars(keys.where(is_ours).except_(keys.where(~is_ours))))


def own_trials_of_deleted(db: Connection) -> set[str]:
    return {key for keys in db.scalars(select(deleted_searches.c.own_trials)) for key in keys}


def give_up(db: Connection, path: str) -> None:
    db.execute(insert(deleted_files).values(path=path).on_conflict_do_nothing())


def given_up(db: Connection) -> list[str]:
    return list(db.scalars(select(deleted_files.c.path).order_by(deleted_files.c.path)))


def launched_subjects(db: Connection) -> list[dict[str, Any]]:
    """As stored, the oldest first, with those of deleted searches. Format 1 has none."""
    present = select(searches.c.plan["subject"], searches.c.created_at)
    both = present.union_all(select(*deleted_searches.c["subject", "created_at"]))
    return list(filter(None, db.scalars(both.order_by("created_at"))))
