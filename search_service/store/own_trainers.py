"""The users' own trainers that searches were launched with, and the trials awaited of them."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from rewardtune.search_service.runners.own_identity import TrainerIdentity
from rewardtune.search_service.schemas.searches import ACTIVE
from rewardtune.search_service.store.deletions import launched_subjects
from rewardtune.search_service.store.tables import search_trials, searches


def own_trainers(db: Connection) -> list[TrainerIdentity]:
    """One for each search that has one, the oldest first. Format 1 had no projects to follow."""
    stored = [subject for subject in launched_subjects(db) if subject.get("project")]
    return list(map(TrainerIdentity.model_validate, stored))


def awaited_keys(db: Connection, keys: Collection[str]) -> set[str]:
    """Those of the trials whose results a queued or running search lacks."""
    trial = search_trials.c
    unsettled = trial.key.in_(keys) & trial.status.not_in(("finished", "failed"))
    query = select(trial.key).join(searches).where(searches.c.status.in_(ACTIVE), unsettled)
    return set(db.scalars(query))
