"""The users' own rewards that searches were launched with."""

from sqlalchemy import Connection

from rewardtune.search_service.runners.own_rewards import RegisteredReward
from rewardtune.search_service.store.deletions import launched_subjects


def launched_rewards(db: Connection) -> list[RegisteredReward]:
    """The oldest first."""
    named = (each for subject in launched_subjects(db) for each in subject.get("own_rewards", ()))
    return list(map(RegisteredReward.model_validate, named))
