"""Counts over the whole store, for monitoring."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from rewardtune.search_service.store.tables import search_trials, searches


@dataclass(frozen=True)
class Counts:
    searches: Counter[str]
    """By status."""
    trials: Counter[str]
    """By status, but finished ones by source. One that two searches asked for counts twice."""
    seconds_paid: float


def count_work(db: Connection) -> Counts:
    of_searches = select(searches.c.status, func.count()).group_by(searches.c.status)
    state = search_trials.c.status, search_trials.c.source
    of_trials = select(*state, func.count(), func.total(search_trials.c.seconds_paid))
    trials, seconds_paid = Counter[str](), 0.0
    for status, source, count, seconds in db.execute(of_trials.group_by(*state)):
        trials[source if status == "finished" else status] += count
        seconds_paid += seconds
    by_status = Counter(dict(db.execute(of_searches).tuples().all()))
    return Counts(by_status, trials, seconds_paid)
