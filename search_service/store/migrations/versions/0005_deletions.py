"""What must be remembered of deleted searches, bases and datasets."""

from alembic import op
from sqlalchemy import JSON, Column, Integer, String

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "deleted_searches",
        Column("revision", Integer, primary_key=True),
        Column("created_at", String, nullable=False),
        Column("subject", JSON, nullable=False),
        Column("own_trials", JSON, nullable=False),
    )
    op.create_table("deleted_files", Column("path", String, primary_key=True))
