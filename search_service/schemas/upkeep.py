"""What can be removed from a home folder, or renamed in it."""

from typing import Literal

from rewardtune.search_service.document import Document
from rewardtune.search_service.schemas.fields import Body, Name, SearchName

GarbageKind = Literal["checkpoint", "unfinished", "import", "deleted", "log"]
WorkKind = Literal["search", "base", "dataset"]


class Removable(Document):
    id: str
    kind: GarbageKind
    """A finished trial's model; what cancelled or failed work would go on from; the lists of an
    import that made no dataset; what is left of a deleted dataset, base or table; or a log."""
    bytes: int


class Garbage(Document):
    bytes: int
    items: list[Removable]


class GarbageRequest(Body):
    ids: list[str]
    """Of the items to remove. One that has come into use since it was listed is kept."""


class Deletion(Document):
    name: str
    """Of a search, its id."""
    title: str
    goes: list[str]
    stays: list[str]
    bytes: int
    """Of the files that go."""
    checkpoints: Garbage
    """Of the trials that only this search has. They stay until `gc`, unless you ask."""


class NewName(Body):
    name: Name


class NewSearchName(Body):
    name: SearchName
