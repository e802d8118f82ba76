"""Using a trained model: its reports for new X-rays, and its scores with their intervals."""

from typing import Literal

from rewardtune.search_service.document import Document
from rewardtune.search_service.schemas.searches import NamedWeights
from rewardtune.trainer.results import Difference, Evaluation, Split
from rewardtune.trainer.settings import Decoding, Recipe


class Model(Document):
    """A base, trial or blend, and where it came from."""

    key: str
    kind: Literal["base", "trial", "blend"]
    base: str
    base_id: str
    dataset: str
    dataset_id: str
    synthetic: bool
    decoding: Decoding
    search: str | None = None
    trial: int | None = None
    weights: NamedWeights | None = None
    seed: int | None = None
    recipe: Recipe | None = None
    validation: Evaluation | None = None


class GeneratedReport(Document):
    report: str
    model: str
    """The key of the model that wrote it."""
    notes: list[str]
    """What to know before reading it, the gravest first."""


class Interval(Document):
    value: float
    low: float
    high: float


class Yardstick(Document):
    metrics: dict[str, Interval]
    gain: dict[str, Interval]
    """The model's metrics less these, paired over the same resampled studies."""


class Rival(Document):
    """Another model, in a paired test."""

    model: Model
    studies: int
    """Those of the split that the two have in common."""
    differences: dict[str, Difference]
    notes: list[str]


class ModelEvaluation(Document):
    model: Model
    split: Split
    studies: int
    evaluation: Evaluation
    metrics: dict[str, Interval]
    """Each of OBJECTIVES and your own rewards, with 95% intervals from resampling the studies."""
    constant_report: Yardstick
    retrieval: Yardstick | None = None
    """None if the dataset has no reader yet, and is read-only."""
    base: Yardstick | None
    """None if the model is the base."""
    against: Rival | None = None
    notes: list[str]
