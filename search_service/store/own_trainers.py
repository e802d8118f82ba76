"""The users' own trainers that searches were launched with."""

from sqlalchemy import Connection, select

from rewardtune.search_service.runners.own import OwnTrainer
from rewardtune.search_service.store.tables import searches


def own_trainers(db: Connection) -> list[OwnTrainer]:
    """One for each search that has one, the oldest first."""
    stored = db.scalars(select(searches.c.plan["runner"]).order_by(searches.c.created_at))
    return [OwnTrainer.model_validate(trainer) for trainer in stored if trainer]
