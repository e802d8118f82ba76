"""A report before it has a format. All of its text is plain, and each format escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass

Row = Sequence[str]


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: Row
    groups: Sequence[Sequence[Row]]
    """Of rows, with a rule between two groups."""
    text_columns: int = 1
    """The first so many. The others hold numbers."""
    spanned: tuple[str, int, int] | None = None
    """A title over several columns, the number of columns before them, and their own."""


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    images: dict[str, bytes]
    """By their files' suffix."""
    is_wide: bool = False


@dataclass(frozen=True)
class Content:
    title: str
    methods: str
    tables: Sequence[Table]
    figures: Sequence[Figure]
    notes: Sequence[str]
    """For the author, and not for the paper."""
    commands: Sequence[str]
    """Those that rerun the search."""
