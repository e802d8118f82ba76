"""What a report states, apart from its wording."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from rewardtune.trainer.clinical.rules import phrases_by_term

Polarity = Literal["negative", "uncertain", "positive"]
# Of several mentions, the later in this order counts.
POLARITIES: tuple[Polarity, ...] = ("negative", "uncertain", "positive")
# An uncertain finding counts as found.
PRESENT = POLARITIES[1:]

NO_FINDING, SUPPORT_DEVICES = "No Finding", "Support Devices"
OBSERVATIONS = (
    NO_FINDING,
    "Enlarged Cardiomediastinum",
    "Cardiomegaly",
    "Lung Lesion",
    "Lung Opacity",
    "Edema",
    "Consolidation",
    "Pneumonia",
    "Atelectasis",
    "Pneumothorax",
    "Pleural Effusion",
    "Pleural Other",
    "Fracture",
    SUPPORT_DEVICES,
)


class Concept(NamedTuple):
    finding: str
    observation: str | None
    """Which of OBSERVATIONS the finding counts for, if any."""
    polarity: Polarity
    attributes: tuple[str, ...]


def concepts_text(concepts: Iterable[Concept]) -> str:
    """Such as "positive mild cardiomegaly . negative effusion ."."""
    return " ".join(
        word for each in concepts for word in (each.polarity, *each.attributes, each.finding, ".")
    )


def concept_words() -> list[str]:
    """Every word that `concepts_text` can write."""
    named = ("finding", "organ", "attribute")
    names = {term.name for term in phrases_by_term() if term.kind in named}
    return sorted({*names, *POLARITIES, "stable", "."})
