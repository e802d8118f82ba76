"""What can be removed from a home folder."""

from typing import Literal

from search_service.schemas.requests import Body
from search_service.schemas.searches import Document


class Removable(Document):
    id: str
    kind: Literal["checkpoint", "unfinished"]
    """A finished trial's model, or what a cancelled or failed piece of work would go on from."""
    bytes: int


class Garbage(Document):
    bytes: int
    items: list[Removable]


class GarbageRequest(Body):
    ids: list[str]
    """Of the items to remove. One that has come into use since it was listed is kept."""
