"""What stands in the way of deleting or renaming."""

from collections.abc import Sequence

from rewardtune.search_service.errors import ConflictError
from rewardtune.search_service.schemas.assets import Asset
from rewardtune.search_service.schemas.searches import ACTIVE, Search
from rewardtune.search_service.store.assets import kind_of
from rewardtune.search_service.store.naming import some_of


def title_of(work: Search | Asset) -> str:
    if isinstance(work, Asset):
        return f"{kind_of(type(work))} {work.name!r}"
    return f"search {work.name!r} ({work.id})" if work.name else f"search {work.id}"


def refuse_if_under_way(work: Search | Asset) -> None:
    if work.status in (*ACTIVE, "waiting"):
        raise ConflictError(
            f"The {title_of(work)} is {work.status}. Wait for it to end, or cancel it."
        )


def refuse_if_needed(asset: Asset, dependents: Sequence[Search | Asset], advice: str) -> None:
    if dependents:
        named = some_of([f"the {title_of(each)}" for each in dependents])
        raise ConflictError(f"The {title_of(asset)} is needed by {named}. {advice}")
