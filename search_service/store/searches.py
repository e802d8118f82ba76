"""Searches: their plans, states and results."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Float, Row, and_, bindparam, case, func, insert, select, update

from rewardtune.search_service.errors import NotFoundError
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.schemas.searches import ACTIVE, Result, Search, Status
from rewardtune.search_service.store import memo
from rewardtune.search_service.store.filters import Filter
from rewardtune.search_service.store.tables import deleted_searches, search_trials, searches
from rewardtune.search_service.strategies.base import Observation
from rewardtune.trainer.storage.files import fingerprint

_SHOWN = [column for column in searches.c if column.name not in ("earlier", "landscape")]
_LATEST_REVISION = select(
    func.max(
        *(
            select(func.coalesce(func.max(table.c.revision), 0)).scalar_subquery()
            for table in (searches, deleted_searches)
        )
    )
)
# Format 1 has no `subject`.
_DESCRIBING = [
    ("strategy",),
    ("subject", "title"),
    ("training", "base"),
    ("training", "dataset"),
    ("runner", "name"),
]
_UNTIL = bindparam("until", type_=Float)
_COUNT_ELAPSED = (
    update(searches)
    .where(searches.c.id == bindparam("search"), searches.c.counted_until < _UNTIL)
    .values(
        seconds_elapsed=searches.c.seconds_elapsed + (_UNTIL - searches.c.counted_until),
        counted_until=_UNTIL,
    )
)
_COUNT_IF_RUNNING = _COUNT_ELAPSED.where(searches.c.status == "running")


def new_id(source: object = None) -> str:
    """Random, unless it is to follow from a JSON value."""
    return secrets.token_hex(5) if source is None else fingerprint(source)[:10]


def create(
    db: Connection,
    name: str | None,
    plan: Plan,
    result: Result,
    earlier: Sequence[Observation],
    search_id: str | None = None,
) -> str:
    search_id = search_id or new_id()
    db.execute(
        insert(searches).values(
            id=search_id,
            name=name,
            status="waiting" if plan.subject.is_external else "queued",
            plan=plan.model_dump(mode="json"),
            result=result.model_dump(mode="json"),
            earlier=[asdict(observation) for observation in earlier],
            landscape=_landscape(plan),
            created_at=_now(),
            revision=next_revision(db),
        )
    )
    return search_id


def get(db: Connection, search_id: str) -> Search:
    row = db.execute(select(*_SHOWN).filter_by(id=search_id)).one_or_none()
    if row is None:
        raise NotFoundError(f"There is no search {search_id!r}.")
    return _search(row)


def earlier_observations(db: Connection, search_id: str) -> list[Observation]:
    stored = db.execute(select(searches.c.earlier).filter_by(id=search_id)).scalar_one()
    return [Observation(**observation) for observation in stored]


def page(
    db: Connection, offset: int, limit: int, changed_after: int, wanted: Filter
) -> tuple[list[Search], int]:
    """The newest first, and how many of the wanted ones there are in all."""
    matching = [searches.c.status == wanted.status] if wanted.status else []
    if wanted.text:
        described = (searches.c.plan[path].as_string() for path in _DESCRIBING)
        matching.append(func.has_words(wanted.text, searches.c.id, searches.c.name, *described))
    changed = [searches.c.revision > changed_after] if changed_after else []
    query = select(*_SHOWN).where(*changed, *matching).order_by(searches.c.created_at.desc())
    total = db.execute(select(func.count()).select_from(searches).where(*matching)).scalar_one()
    return [_search(row) for row in db.execute(query.offset(offset).limit(limit))], total


def active(db: Connection) -> list[Search]:
    query = select(*_SHOWN).where(searches.c.status.in_(ACTIVE)).order_by(searches.c.created_at)
    return [_search(row) for row in db.execute(query)]


def grids_like(db: Connection, plan: Plan) -> list[Search]:
    return searches_like(db, plan, "grid")


def searches_like(db: Connection, plan: Plan, strategy: str) -> list[Search]:
    """A strategy's searches that give the combinations of this plan's space the same scores."""
    query = select(*_SHOWN).where(
        searches.c.landscape == _landscape(plan),
        searches.c.plan["strategy"].as_string() == strategy,
        ~searches.c.plan["blend"].as_boolean(),
    )
    found = map(_search, db.execute(query.order_by(searches.c.created_at)))
    return [search for search in found if not search.plan.scores_otherwise(plan)]


def models_to_keep(db: Connection) -> set[str]:
    """The keys of answers, leaders and fronts, of active searches' trials, and of users' files."""
    names = ("best", "best_blend", "leader")
    answers = [searches.c.result[name, "trial"].as_integer() for name in names]
    kept = (
        search_trials.c.number.in_(answers)
        | searches.c.status.in_(ACTIVE)
        # Only a base's trials can be trained again, and a table's have no files.
        | and_(*(searches.c.plan[name].as_string().is_(None) for name in ("training", "table_id")))
    )
    fronts = db.scalars(select(searches.c.result["front"]))
    on_a_front = {trial["key"] for front in fronts for trial in front or ()}
    return on_a_front | set(db.scalars(select(search_trials.c.key).join(searches).where(kept)))


def save_result(db: Connection, search_id: str, result: Result) -> int:
    document = result.model_dump(mode="json", include=set(Result.model_fields))
    return change(db, search_id, result=document)


def requeue(db: Connection, search_id: str, plan: Plan) -> None:
    plan_json = plan.model_dump(mode="json")
    change(db, search_id, plan=plan_json, error=None)
    if plan.subject.is_external:
        set_status(db, search_id, "waiting")
    else:
        halt(db, search_id, "queued")


def set_status(db: Connection, search_id: str, status: Status) -> None:
    """Of an external search, whose trials stay as they are."""
    ended_at = None if status == "waiting" else _now()
    change(db, search_id, status=status, error=None, ended_at=ended_at)


def start(db: Connection, search_id: str) -> None:
    started_at = func.coalesce(searches.c.started_at, _now())
    change(db, search_id, status="running", started_at=started_at, counted_until=time.time())


def interrupt(db: Connection, search_id: str) -> None:
    """Queue a search that died with its coordinator. The time since then is not running time."""
    db.execute(update(searches).filter_by(id=search_id).values(status="queued"))
    halt(db, search_id, "queued")


def count_elapsed(db: Connection, search_id: str, until: float) -> None:
    """Record that the search was still running at this POSIX timestamp."""
    db.execute(_COUNT_ELAPSED, {"search": search_id, "until": until})


def halt(db: Connection, search_id: str, status: Status, error: str | None = None) -> None:
    """Record that the search has no driver now, and free whatever its driver held."""
    ended_at = None if status in ACTIVE else _now()
    revision = change(db, search_id, status=status, error=error, ended_at=ended_at)
    # A trial that has its score was running only to restore its checkpoint.
    stopped = case((search_trials.c.score.is_(None), "skipped"), else_="finished")
    db.execute(
        update(search_trials)
        .where(search_trials.c.search == search_id, search_trials.c.status.in_(ACTIVE))
        .values(status=stopped, revision=revision)
    )
    memo.release(db, search_id)


def change(db: Connection, search_id: str, **values: object) -> int:
    revision = next_revision(db)
    db.execute(_COUNT_IF_RUNNING, {"search": search_id, "until": time.time()})
    db.execute(update(searches).filter_by(id=search_id).values(revision=revision, **values))
    return revision


def latest_revision(db: Connection) -> int:
    latest: int = db.execute(_LATEST_REVISION).scalar_one()
    return latest


def next_revision(db: Connection) -> int:
    return latest_revision(db) + 1


def _landscape(plan: Plan) -> str:
    """Equal for plans that choose among the same trials, if they have the same subject."""
    return fingerprint([plan.space, plan.seed, *plan.params.items()])


def _search(row: Row[Any]) -> Search:
    values = row._asdict()
    counted_until = values.pop("counted_until")
    search = Search(**values.pop("result"), **values)
    # One that an earlier release left running was never counted.
    if search.status == "running" and counted_until:
        search.seconds_elapsed += max(0, time.time() - counted_until)
    search.outdated = search.plan.subject.why_outdated()
    return search


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
