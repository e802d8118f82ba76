"""Where a dataset or base is built."""

from dataclasses import asdict
from pathlib import Path

from sqlalchemy import Connection

from rewardtune.search_service.home import Home
from rewardtune.search_service.schemas.assets import Asset, Base, Dataset
from rewardtune.search_service.store import assets


def workshop_of(db: Connection, home: Home, asset: Asset) -> Path:
    """Bases that would come out the same share one, whatever their names."""
    if not isinstance(asset, Base):
        return home.workshop("dataset", asset.name)
    dataset_id = assets.get_finished(db, Dataset, asset.dataset).content_id
    return home.workshop("base", dataset_id, asdict(asset.settings))
