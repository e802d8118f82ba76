"""What the server's data folders hold."""

from rewardtune.search_service.document import Document


class FolderEntry(Document):
    name: str
    path: str
    is_folder: bool


class Folder(Document):
    path: str | None
    """None for the list of the data folders themselves."""
    parent: str | None = None
    """None if it is outside the data folders."""
    layout: str | None = None
    """What an import of this folder would take it for, going by the names in it."""
    entries: list[FolderEntry]
    """Folders first. Without images, hidden files, and links that lead out of the data folders."""
    is_cut: bool = False
    """It holds more than is listed."""
