"""`landscape` holds the space and the seed alone. The plans say whether their subjects agree."""

from alembic import op
from sqlalchemy import JSON, column, select, table, update

from rewardtune.trainer.storage.files import fingerprint

revision = "0003"
down_revision = "0002"

_SEARCHES = table("searches", column("id"), column("plan", JSON), column("landscape"))


def upgrade() -> None:
    db = op.get_bind()
    for search in db.execute(select(_SEARCHES)).all():
        landscape = fingerprint([search.plan["space"], search.plan["seed"]])
        db.execute(update(_SEARCHES).filter_by(id=search.id).values(landscape=landscape))
