"""The schema. Every change here needs a revision under `migrations/versions`."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    UniqueConstraint,
)

metadata = MetaData()

# Datasets and bases, by the names that users gave them.
assets = Table(
    "assets",
    metadata,
    Column("kind", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("document", JSON, nullable=False),
)

# The memo. A row is a claim until it is finished, and never changes after that.
trials = Table(
    "trials",
    metadata,
    Column("key", String, primary_key=True),
    Column("runner", String, nullable=False),
    Column("weights", JSON, nullable=False),
    Column("params", JSON, nullable=False, server_default="{}"),
    Column("seed", Integer, nullable=False),
    Column("finished", Boolean, nullable=False),
    Column("owner", String),
    Column("attempt", Integer, nullable=False),
    Column("seconds", Float),
    Column("summary", JSON(none_as_null=True)),
    Index("trials_by_runner", "runner", "seed"),
    Index("trials_by_owner", "owner"),
)

# Apart from the trials, so that another beam or metrics version retrains nothing.
evaluations = Table(
    "evaluations",
    metadata,
    Column("model", String, primary_key=True),
    Column("method", String, primary_key=True),
    Column("split", String, primary_key=True),
    Column("score", Float),
    Column("metrics", JSON(none_as_null=True)),
    Column("reported", JSON(none_as_null=True)),
    Column("seconds", Float, nullable=False),
)

searches = Table(
    "searches",
    metadata,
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
    # The time that it has run, up to the POSIX timestamp `counted_until`.
    Column("seconds_elapsed", Float, nullable=False, server_default="0"),
    Column("counted_until", Float, nullable=False, server_default="0"),
    Index("searches_by_age", "created_at"),
    Index("searches_by_landscape", "landscape"),
    Index("searches_by_revision", "revision"),
    Index("searches_by_status", "status"),
)

search_trials = Table(
    "search_trials",
    metadata,
    Column("search", String, ForeignKey("searches.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("key", String, nullable=False),
    Column("stage", String, nullable=False),
    Column("weights", JSON, nullable=False),
    Column("params", JSON, nullable=False, server_default="{}"),
    Column("seed", Integer, nullable=False),
    Column("status", String, nullable=False),
    Column("source", String),
    Column("score", Float),
    Column("collapsed", Boolean, nullable=False),
    Column("unmet", JSON, nullable=False, server_default="[]"),
    Column("validation", JSON(none_as_null=True)),
    Column("reported", JSON(none_as_null=True)),
    Column("seconds", Float, nullable=False),
    Column("seconds_paid", Float, nullable=False),
    Column("error", String),
    Column("revision", Integer, nullable=False),
    UniqueConstraint("search", "key", name="search_trials_once"),
    Index("search_trials_by_revision", "search", "revision"),
    Index("search_trials_by_status", "search", "status"),
)

rounds = Table(
    "rounds",
    metadata,
    Column("search", String, ForeignKey("searches.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("document", JSON, nullable=False),
)

# What outlives a search. A revision is never given twice, projects are known by the subjects
# that were launched, and `gc` must leave the folders of a user's own trials alone.
deleted_searches = Table(
    "deleted_searches",
    metadata,
    Column("revision", Integer, primary_key=True),
    Column("created_at", String, nullable=False),
    Column("subject", JSON, nullable=False),
    Column("own_trials", JSON, nullable=False),
)

# For `gc`, which removes no dataset, base or table just because the database does not know it.
deleted_files = Table("deleted_files", metadata, Column("path", String, primary_key=True))
