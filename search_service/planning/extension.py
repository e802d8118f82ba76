"""Going on with a search: the plan for a raised budget, and what it has behind it."""

import math

from sqlalchemy import Connection

from rewardtune.search_service.planning.estimate import Done
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.schemas.requests import Budget
from rewardtune.search_service.schemas.searches import Search
from rewardtune.search_service.store import history
from rewardtune.search_service.strategies.base import EXPLORING
from rewardtune.trainer.errors import InputError

_UNITS = {"max_trials": "trials", "max_seconds": "seconds", "confirm": "seeds"}


def extended_plan(db: Connection, search: Search, budget: Budget) -> Plan:
    """From the budget of the last answer, so that an abandoned extension binds no later one."""
    subject, changes = search.plan.subject, budget.model_dump(exclude_none=True)
    if not changes:
        raise InputError("give max_trials, max_seconds or confirm")
    if budget.confirm and subject.is_recorded:
        raise InputError("confirm: not for a search of a table")
    if budget.confirm:
        subject.check_confirmation()
    if budget.max_seconds and subject.is_external:
        raise InputError("max_seconds: not for a search of trials run elsewhere")
    explored = history.tally(db, search.id, EXPLORING).scored
    spent = {"max_trials": explored, "max_seconds": search.cost.seconds, "confirm": 0}
    for name, value in changes.items():
        granted = getattr(search.answer_budget, name, None)
        if value <= (present := max(granted or 0, spent[name])):
            raise InputError(
                f"{name}: it must exceed the search's present {present:g} {_UNITS[name]}"
            )
    before = (search.answer_budget or search.plan.budget).model_dump()
    return search.plan.model_copy(update=before | changes)


def done_by(db: Connection, search: Search, plan: Plan) -> Done:
    """What the search need not do again if it goes on under `plan`."""
    tally = history.tally(db, search.id, EXPLORING)
    explored, seconds = tally.scored + tally.failed, search.cost.seconds

    def has_room(under: Plan) -> bool:
        trials, time = under.max_trials or math.inf, under.max_seconds or math.inf
        return explored < trials and seconds < time

    # One that finished with room to spare was ended by its strategy, and would be again.
    has_winner = search.status == "finished" and (has_room(search.plan) or not has_room(plan))
    confirmations = history.tally(db, search.id, ["confirmation"]).scored if has_winner else 0
    return Done(explored, seconds, has_winner, confirmations)
