"""What each search asked for: its trials in order, and its rounds."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, get_args

from pydantic_core import to_json
from sqlalchemy import (
    JSON,
    ColumnElement,
    Connection,
    Row,
    Text,
    delete,
    func,
    select,
    type_coerce,
    update,
)

from rewardtune.search_service.errors import NotFoundError
from rewardtune.search_service.schemas.analysis import Tally
from rewardtune.search_service.schemas.searches import SearchRound, Source, Trial, TrialStatus
from rewardtune.search_service.store.tables import rounds, search_trials
from rewardtune.search_service.strategies.base import Stage
from rewardtune.trainer.errors import InputError

# What SQLite's JSON paths can spell.
_JSON_KEY = re.compile(r'[^"\\\x00-\x1f]+')
_SORT_COLUMNS = ("number", "score", "seconds", "status", "source", "stage", "collapsed", "seed")
# Past SQLAlchemy, whose conversions cost twice what SQLite's own work does.
_SAVE_TRIAL = "INSERT OR REPLACE INTO search_trials ({}) VALUES (:{})".format(
    ", ".join(search_trials.c.keys()), ", :".join(search_trials.c.keys())
)
_JSON_COLUMNS = [column.name for column in search_trials.c if isinstance(column.type, JSON)]


def save_trials(db: Connection, search_id: str, trials: Sequence[Trial], revision: int) -> None:
    rows = [vars(trial) | {"search": search_id, "revision": revision} for trial in trials]
    for row in rows:
        for name in _JSON_COLUMNS:
            if (value := row[name]) is not None:
                row[name] = to_json(value, inf_nan_mode="null").decode()
    if rows:
        db.exec_driver_sql(_SAVE_TRIAL, rows)


def forget_failures(db: Connection, search_id: str) -> None:
    failed = update(search_trials).filter_by(search=search_id, status="failed")
    failed = failed.where(search_trials.c.stage != "history")
    db.execute(failed.values(status="queued", error=None))


def trials_of(db: Connection, search_id: str, status: TrialStatus | None = None) -> list[Trial]:
    query = select(search_trials).filter_by(search=search_id)
    if status:
        query = query.filter_by(status=status)
    # Sorted here: SQLite would walk the whole search in order, passing over the index by status.
    return sorted(map(_trial, db.execute(query)), key=lambda trial: trial.number)


def each_trial(db: Connection, search_id: str) -> Iterator[Trial]:
    """In order, one at a time."""
    query = select(search_trials).filter_by(search=search_id).order_by(search_trials.c.number)
    return map(_trial, db.execute(query))


def scores_of(db: Connection, search_id: str, *more: str) -> Sequence[Row[Any]]:
    """The trials that were scored or paid for, in order: what curves need, and then `more`.

    No JSON is parsed, which would take most of the time: `unmet` is a count, and `more` is text.
    """
    trial = search_trials.c
    query = select(
        *trial["stage", "score", "collapsed", "seconds", "seconds_paid"],
        func.json_array_length(trial.unmet).label("unmet"),
        *(type_coerce(trial[name], Text).label(name) for name in more),
    ).where(trial.search == search_id)
    counting = query.where(search_trials.c.score.is_not(None) | (search_trials.c.seconds_paid > 0))
    rows: Sequence[Any] = db.execute(counting.order_by(search_trials.c.number)).all()
    return rows


def tally(db: Connection, search_id: str, stages: Collection[Stage]) -> Tally:
    trial = search_trials.c
    query = select(
        *(func.count().filter(trial.source == name).label(name) for name in get_args(Source)),
        func.count().filter(trial.status == "failed").label("failed"),
        func.total(trial.seconds_paid).label("seconds_paid"),
        func.total(trial.seconds).label("seconds_alone"),
    ).where(trial.search == search_id, trial.stage.in_(stages))
    return Tally(**db.execute(query).one()._asdict())


def mean_training_seconds(db: Connection, search_id: str) -> float | None:
    """Without the confirmation, as the costs that it is set beside."""
    trial = search_trials.c
    trainings = trial.source.in_(("trained", "reused")) & (trial.stage != "confirmation")
    query = select(func.avg(search_trials.c.seconds)).filter_by(search=search_id).where(trainings)
    mean: float | None = db.scalar(query)
    return mean


def get_trial(db: Connection, search_id: str, number: int) -> Trial:
    query = select(search_trials).filter_by(search=search_id, number=number)
    if row := db.execute(query).one_or_none():
        return _trial(row)
    raise NotFoundError(f"Search {search_id!r} has no trial {number}.")


def find_by_key(db: Connection, key: str) -> tuple[str, Trial] | None:
    """A search that has this trial finished, and the trial as that search asked for it."""
    query = select(search_trials).filter_by(key=key, status="finished")
    row = db.execute(query.order_by(search_trials.c.revision)).first()
    return None if row is None else (row.search, _trial(row))


def trial_page(
    db: Connection,
    search_id: str,
    offset: int,
    limit: int,
    changed_after: int,
    sort: str,
    status: TrialStatus | None = None,
) -> tuple[list[Trial], int]:
    query = select(search_trials).filter_by(search=search_id)
    total = select(func.max(search_trials.c.number)).filter_by(search=search_id)
    if status:
        query = query.filter_by(status=status)
        total = select(func.count()).select_from(query.subquery())
    # `+ 0` keeps SQLite on the index by revision, which finds a poll's few rows at once.
    number = search_trials.c.number + 0 if changed_after else search_trials.c.number
    if changed_after:
        query = query.where(search_trials.c.revision > changed_after)
    query = query.order_by(*_ordering(sort), number).offset(offset).limit(limit)
    return [_trial(row) for row in db.execute(query)], db.scalar(total) or 0


def save_rounds(db: Connection, search_id: str, changed: Iterable[SearchRound]) -> None:
    rows = [(search_id, r.number, r.model_dump_json(exclude_defaults=True)) for r in changed]
    db.exec_driver_sql("INSERT OR REPLACE INTO rounds VALUES (?, ?, ?)", rows)


def clear_rounds(db: Connection, search_id: str) -> None:
    db.execute(delete(rounds).filter_by(search=search_id))


def round_page(
    db: Connection, search_id: str, offset: int, limit: int
) -> tuple[list[SearchRound], int]:
    query = select(rounds.c.document).filter_by(search=search_id).order_by(rounds.c.number)
    found = [SearchRound(**document) for document in db.scalars(query.offset(offset).limit(limit))]
    for search_round in found:
        numbers = [candidate.trial for candidate in search_round.candidates]
        columns = search_trials.c["number", "weights", "score", "collapsed", "unmet", "status"]
        states = select(*columns).where(
            search_trials.c.search == search_id, search_trials.c.number.in_(numbers)
        )
        by_number = {row.number: row for row in db.execute(states)}
        for candidate in search_round.candidates:
            state = by_number[candidate.trial]
            candidate.score, candidate.collapsed = state.score, state.collapsed
            candidate.unmet, candidate.status = state.unmet, state.status
            own = {name: state.weights.get(name, 0) for name in candidate.weights}
            candidate.same_as = None if own == candidate.weights else own
    total = db.scalar(select(func.count()).select_from(rounds).filter_by(search=search_id))
    return found, total or 0


def _ordering(sort: str) -> list[ColumnElement[Any]]:
    name = sort.removeprefix("-")
    group, _, member = name.partition(".")
    if sort == "number":
        return []
    if name in _SORT_COLUMNS:
        column: ColumnElement[Any] = search_trials.c[name]
    elif group == "params" and _JSON_KEY.fullmatch(member):
        column = func.json_extract(search_trials.c.params, f'$."{member}"')
    elif group == "validation" and _JSON_KEY.fullmatch(member):
        # An own reward stands apart in an evaluation, and an imported run has none.
        validation, reported = search_trials.c["validation", "reported"]
        places = validation[member], validation["own_rewards", member], reported[member]
        column = func.coalesce(*(place.as_float() for place in places))
    elif group in ("weights", "reported") and _JSON_KEY.fullmatch(member):
        column = search_trials.c[group][member].as_float()
    else:
        choices = ", ".join(_SORT_COLUMNS)
        raise InputError(
            f"sort: use {choices}, weights.NAME, params.NAME or validation.NAME, not {name!r}"
        )
    order = (column.desc() if sort.startswith("-") else column.asc()).nulls_last()
    # Best first means what it does in the search.
    trial = search_trials.c
    ranks = [trial.score.is_(None), func.json_array_length(trial.unmet) > 0, trial.collapsed]
    return [*ranks, order] if sort == "-score" else [order]


def _trial(row: Row[Any]) -> Trial:
    return Trial.model_validate(row._asdict())
