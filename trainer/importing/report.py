"""What an import kept and left out, as plain values."""

from dataclasses import dataclass
from typing import Literal

from rewardtune.trainer.results import DatasetSummary, Split

Reason = Literal[
    "no image",
    "missing image",
    "unreadable image",
    "missing report",
    "unreadable report",
    "no text",
    "report too long",
    "no split",
    "no features",
    "picture in training",
]
_LONGEST = 1000


@dataclass(frozen=True, slots=True)
class LeftOut:
    study: str
    reason: Reason
    detail: str

    def __post_init__(self) -> None:
        # Both quote the user's file, and go to terminals.
        for name in ("study", "detail"):
            if not (text := getattr(self, name)).isprintable() or len(text) > _LONGEST:
                object.__setattr__(self, name, ascii(text[:_LONGEST])[1:-1][:_LONGEST])


@dataclass(frozen=True)
class ImportReport:
    layout: str
    listed: int
    """The studies in the source, kept or not."""
    studies: dict[Split, int]
    patients: int
    vocabulary: int
    synthetic: bool
    split_was_given: bool
    single_view: int
    """Studies of one image, which stands for both views."""
    views_by_symmetry: int
    """Studies in which nothing stated which image is the frontal one."""
    left_out: dict[Reason, int]
    first_left_out: list[LeftOut]
    """A few for each reason."""
    reports_in_training: dict[Split, int]
    """Held-out studies whose tokenised report is also a training study's."""
    images_in_training: dict[Split, int]
    """Held-out studies with a picture that a training study has too. An import keeps only those
    whose shared picture is blank."""
    notes: list[str]


@dataclass(frozen=True)
class ImportSummary(DatasetSummary):
    report: ImportReport
