"""Searches pin their versions, keep their last answer, name no folder, and count running time."""

from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from alembic import op
from sqlalchemy import JSON, Column, Float, column, select, table, update

revision = "0002"
down_revision = "0001"

# What all code that wrote revision 0001 had.
_VERSIONS = {"training": 1, "evaluation": 1, "labeller": "0a2813a060734b2ee0bcef29"}
_BLEND_VERSION = 1

_SEARCHES = table(
    "searches",
    *(column(name, JSON) for name in ("plan", "result")),
    *map(column, ("id", "status", "started_at", "ended_at", "seconds_elapsed")),
)


def upgrade() -> None:
    op.add_column("searches", Column("seconds_elapsed", Float, nullable=False, server_default="0"))
    op.add_column("searches", Column("counted_until", Float, nullable=False, server_default="0"))
    # A user's trainer need not return one.
    with op.batch_alter_table("evaluations") as evaluations:
        evaluations.alter_column("score", existing_type=Float, nullable=True)
    db = op.get_bind()
    for search in db.execute(select(_SEARCHES)).all():
        plan, result, changes = search.plan, search.result, dict[str, Any]()
        if training := plan["training"]:
            training["versions"] = _VERSIONS | {"blend": _BLEND_VERSION if plan["blend"] else None}
        if search.status == "finished":
            budget = {name: plan[name] for name in ("max_trials", "max_seconds", "confirm")}
            result["answer_budget"] = budget
        for answer in (result["best"], result["best_blend"]):
            if answer and (folder := answer.pop("model")):
                answer["model_key"] = PurePosixPath(folder).name
        if search.started_at and search.ended_at:
            began, ended = map(datetime.fromisoformat, (search.started_at, search.ended_at))
            changes["seconds_elapsed"] = (ended - began).total_seconds()
        changed = update(_SEARCHES).filter_by(id=search.id)
        db.execute(changed.values(plan=plan, result=result, **changes))
