"""From what a user calls a search to its id. Everything further in knows only ids."""

from sqlalchemy import Connection, func, select

from rewardtune.search_service.errors import ConflictError, NotFoundError
from rewardtune.search_service.store.tables import searches

_MOST_LISTED = 10
# Else a trial's number, or the name of a deleted search, would stand for another search.
_SHORTEST_PREFIX = 4


def find_search_id(db: Connection, text: str) -> str | None:
    """An id comes before a name, and a name before the start of an id."""
    is_prefix = func.substr(searches.c.id, 1, max(len(text), _SHORTEST_PREFIX)) == text
    described = select(*searches.c["id", "name", "status", "created_at"])
    for matches in (searches.c.id == text, searches.c.name == text, is_prefix):
        found = db.execute(described.where(matches).order_by(searches.c.created_at.desc())).all()
        if len(found) > 1:
            candidates = [
                f"{row.id}{' ' + repr(row.name) if row.name else ''} "
                f"({row.status}, launched {row.created_at[:16].replace('T', ' ')} UTC)"
                for row in found
            ]
            raise ConflictError(
                f"{text!r} could be any of {len(found)} searches: {some_of(candidates)}. "
                "Give one's id."
            )
        if found:
            return str(found[0].id)
    return None


def search_id_of(db: Connection, text: str) -> str:
    if search_id := find_search_id(db, text):
        return search_id
    is_short = 0 < len(text) < _SHORTEST_PREFIX
    advice = f" The start of an id needs {_SHORTEST_PREFIX} characters." * is_short
    raise NotFoundError(f"There is no search {text!r}.{advice}")


def bearers_of(db: Connection, name: str) -> set[str]:
    """The searches that have it as their name, or as their id."""
    has_it = (searches.c.name == name) | (searches.c.id == name)
    return set(db.scalars(select(searches.c.id).where(has_it)))


def some_of(names: list[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
