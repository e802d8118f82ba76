"""Assets, the memo, and searches with their trials and rounds."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, String, UniqueConstraint

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "assets",
        Column("kind", String, primary_key=True),
        Column("name", String, primary_key=True),
        Column("document", JSON, nullable=False),
    )
    op.create_table(
        "trials",
        Column("key", String, primary_key=True),
        Column("runner", String, nullable=False),
        Column("weights", JSON, nullable=False),
        Column("seed", Integer, nullable=False),
        Column("finished", Boolean, nullable=False),
        Column("owner", String),
        Column("attempt", Integer, nullable=False),
        Column("seconds", Float),
        Column("summary", JSON),
    )
    op.create_index("trials_by_runner", "trials", ["runner", "seed"])
    op.create_index("trials_by_owner", "trials", ["owner"])
    op.create_table(
        "evaluations",
        Column("model", String, primary_key=True),
        Column("method", String, primary_key=True),
        Column("split", String, primary_key=True),
        Column("score", Float, nullable=False),
        Column("metrics", JSON),
        Column("reported", JSON),
        Column("seconds", Float, nullable=False),
    )
    op.create_table(
        "searches",
        Column("id", String, primary_key=True),
        Column("name", String),
        Column("status", String, nullable=False),
        Column("error", String),
        Column("plan", JSON, nullable=False),
        Column("result", JSON, nullable=False),
        Column("earlier", JSON, nullable=False),
        Column("landscape", String, nullable=False),
        Column("created_at", String, nullable=False),
        Column("started_at", String),
        Column("ended_at", String),
        Column("revision", Integer, nullable=False),
    )
    op.create_index("searches_by_age", "searches", ["created_at"])
    op.create_index("searches_by_landscape", "searches", ["landscape"])
    op.create_index("searches_by_revision", "searches", ["revision"])
    op.create_index("searches_by_status", "searches", ["status"])
    op.create_table(
        "search_trials",
        Column("search", String, ForeignKey("searches.id"), primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("key", String, nullable=False),
        Column("stage", String, nullable=False),
        Column("weights", JSON, nullable=False),
        Column("seed", Integer, nullable=False),
        Column("status", String, nullable=False),
        Column("source", String),
        Column("score", Float),
        Column("collapsed", Boolean, nullable=False),
        Column("validation", JSON),
        Column("reported", JSON),
        Column("seconds", Float, nullable=False),
        Column("seconds_paid", Float, nullable=False),
        Column("error", String),
        Column("revision", Integer, nullable=False),
        UniqueConstraint("search", "key", name="search_trials_once"),
    )
    op.create_index("search_trials_by_revision", "search_trials", ["search", "revision"])
    op.create_index("search_trials_by_status", "search_trials", ["search", "status"])
    op.create_table(
        "rounds",
        Column("search", String, ForeignKey("searches.id"), primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("document", JSON, nullable=False),
    )
