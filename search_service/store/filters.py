"""Narrowing a list of searches, bases or datasets."""

from dataclasses import dataclass

from rewardtune.search_service.schemas.assets import Asset, Base
from rewardtune.search_service.schemas.searches import Status


@dataclass(frozen=True)
class Filter:
    text: str = ""
    status: Status | None = None

    def admits(self, asset: Asset) -> bool:
        described = [asset.name, asset.preset]
        if isinstance(asset, Base):
            described += [asset.dataset, asset.settings.model]
        return self.status in (None, asset.status) and has_words(self.text, *described)


def has_words(text: str, *fields: str | None) -> bool:
    """In any order and case. SQL calls it too, since SQLite's own LIKE folds only ASCII."""
    described = " ".join(filter(None, fields)).casefold()
    return all(word in described for word in text.casefold().split())
