"""Datasets and bases by name."""

from typing import TypeVar

from sqlalchemy import Connection, delete, insert, select

from rewardtune.search_service.errors import ConflictError, NotFoundError
from rewardtune.search_service.schemas.assets import Asset, Base, Dataset
from rewardtune.search_service.schemas.searches import ACTIVE
from rewardtune.search_service.store.tables import assets

AssetT = TypeVar("AssetT", bound=Asset)


def kind_of(model: type[Asset]) -> str:
    return model.__name__.lower()


def find(db: Connection, model: type[AssetT], name: str) -> AssetT | None:
    document = db.scalar(select(assets.c.document).filter_by(kind=kind_of(model), name=name))
    return None if document is None else model.model_validate(document)


def get(db: Connection, model: type[AssetT], name: str) -> AssetT:
    if asset := find(db, model, name):
        return asset
    known = ", ".join(repr(other.name) for other in list_all(db, model)[:10]) or "none"
    raise NotFoundError(f"There is no {kind_of(model)} named {name!r} (known: {known}).")


def get_finished(db: Connection, model: type[AssetT], name: str) -> AssetT:
    asset = get(db, model, name)
    if asset.status != "finished":
        raise ConflictError(f"The {kind_of(model)} {name!r} is not ready: it is {asset.status}.")
    if _is_dry_run(asset):
        raise ConflictError(f"The dataset {name!r} was only a dry run.")
    return asset


def list_all(db: Connection, model: type[AssetT]) -> list[AssetT]:
    documents = db.scalars(select(assets.c.document).filter_by(kind=kind_of(model)))
    found = [model.model_validate(document) for document in documents]
    return sorted(found, key=lambda asset: asset.created_at, reverse=True)


def add(db: Connection, asset: Asset) -> None:
    """A name always means one content, so only work that stopped unfinished gives it back."""
    kind = kind_of(type(asset))
    holder = find(db, type(asset), asset.name)
    has_content = holder and holder.status == "finished" and not _is_dry_run(holder)
    if has_content or (holder and holder.status == "running"):
        raise ConflictError(f"name: there is already a {kind} named {asset.name!r}.")
    save(db, asset)


def save(db: Connection, asset: Asset) -> None:
    remove(db, asset)
    document = asset.model_dump(mode="json")
    db.execute(insert(assets).values(kind=kind_of(type(asset)), name=asset.name, document=document))


def remove(db: Connection, asset: Asset) -> None:
    db.execute(delete(assets).filter_by(kind=kind_of(type(asset)), name=asset.name))


def content_of(asset: Asset) -> str | None:
    """The id of its content, once it has any. Two names may have the same."""
    if isinstance(asset, Base):
        return asset.summary.content_id if asset.summary else None
    return asset.content_id if isinstance(asset, Dataset) else None


def is_listed(asset: Asset) -> bool:
    """A dry run shows only while there is something to cancel."""
    return not _is_dry_run(asset) or asset.status in ACTIVE


def _is_dry_run(asset: Asset) -> bool:
    return isinstance(asset, Dataset) and asset.dry_run
