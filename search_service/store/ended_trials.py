"""The trials of all searches, as they end."""

from sqlalchemy import Connection, select

from rewardtune.search_service.schemas.searches import Trial
from rewardtune.search_service.store.tables import search_trials, searches


def ended_after(db: Connection, revision: int) -> list[tuple[str, Trial]]:
    """Each with its search's id. Not a table's rows or imported runs, which nobody ran here."""
    trial = search_trials.c
    changed = select(searches.c.id).where(
        searches.c.revision > revision, searches.c.plan["table_id"].as_string().is_(None)
    )
    query = select(search_trials).where(
        trial.search.in_(changed),
        trial.revision > revision,
        trial.status.in_(("finished", "failed")),
        trial.stage != "history",
    )
    rows = db.execute(query.order_by(trial.revision, trial.number))
    return [(row.search, Trial.model_validate(row._asdict())) for row in rows]
