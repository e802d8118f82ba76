"""Plans name a base and a dataset, and a base names its dataset. Those names must stay true."""

from sqlalchemy import Connection, or_, select

from rewardtune.search_service.errors import ConflictError
from rewardtune.search_service.schemas.assets import Asset, Base, Dataset
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.schemas.searches import Search
from rewardtune.search_service.store import assets, searches, tables

# Where a stored plan has the name. Format 1 has only `training`.
_PLACES = {
    "base": [(part, field) for part in ("subject", "training") for field in ("base", "title")],
    "dataset": [(part, "dataset") for part in ("subject", "training", "preview")],
}
_PLAN = tables.searches.c.plan


def dependents_of(db: Connection, asset: Asset) -> list[Base | Search]:
    return [*_bases_on(db, asset), *(searches.get(db, each) for each in _searches_on(db, asset))]


def follow_renaming(db: Connection, asset: Asset, name: str) -> None:
    for base in _bases_on(db, asset):
        assets.save(db, base.model_copy(update={"dataset": name}))
    for search_id in _searches_on(db, asset):
        # As JSON, so that nothing else in an earlier release's plan changes.
        plan = db.execute(select(_PLAN).where(tables.searches.c.id == search_id)).scalar_one()
        for part, field in _PLACES[assets.kind_of(type(asset))]:
            if field in (plan.get(part) or ()):
                plan[part][field] = name
        searches.change(db, search_id, plan=plan)


def refuse_stale_names(db: Connection, plan: Plan) -> None:
    """Planning takes time, in which a base or dataset may be renamed or deleted."""
    named: list[tuple[Base | Dataset, str]] = []
    if training := plan.training:
        named.append((assets.get_finished(db, Base, training.base), training.base_id))
    if source := plan.training or plan.preview:
        named.append((assets.get_finished(db, Dataset, source.dataset), source.dataset_id))
    for asset, content_id in named:
        if assets.content_of(asset) != content_id:
            kind = assets.kind_of(type(asset))
            raise ConflictError(f"The {kind} {asset.name!r} has just been replaced. Launch again.")


def tables_in_use(db: Connection, but_by: str | None = None) -> set[str]:
    table_ids = select(_PLAN["table_id"].as_string()).where(tables.searches.c.id != but_by)
    return set(filter(None, db.scalars(table_ids)))


def _bases_on(db: Connection, asset: Asset) -> list[Base]:
    if not isinstance(asset, Dataset):
        return []
    return [base for base in assets.list_all(db, Base) if base.dataset == asset.name]


def _searches_on(db: Connection, asset: Asset) -> list[str]:
    kind = assets.kind_of(type(asset))
    names_it = or_(
        *(_PLAN[part, kind].as_string() == asset.name for part in ("training", "preview"))
    )
    query = select(tables.searches.c.id).where(names_it).order_by(tables.searches.c.created_at)
    return list(db.scalars(query))
