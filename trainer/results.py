"""What the trainer reports, as plain values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

Split = Literal["train", "val", "test"]

# A model is collapsed unless chance would give its image gain at most this often.
MAX_CHANCE = 0.05


@dataclass(frozen=True)
class Progress:
    """How far a long piece of work has come within its present stage."""

    stage: str
    step: int
    total: int
    reward: float | None = None
    loss: float | None = None


OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Evaluation:
    """Corpus metrics of one model on one split."""

    bleu1: float
    bleu2: float
    bleu3: float
    bleu4: float
    cider: float
    meteor: float
    rouge_l: float
    score: float
    distinct_reports: int
    distinct_references: int
    bad_endings: int
    image_gain: float | None
    """Score minus the Score with images shuffled among studies; None where it was not measured."""
    image_gain_noise: float | None = None
    """The Score's SD over shuffles: the size of the gain that chance gives a blind model."""
    clinical_precision: float | None = None
    """This and the next eight are CLINICAL_METRICS. None where they were not measured."""
    clinical_recall: float | None = None
    clinical_f1: float | None = None
    clinical_macro_precision: float | None = None
    clinical_macro_recall: float | None = None
    clinical_macro_f1: float | None = None
    findings_precision: float | None = None
    findings_recall: float | None = None
    findings_f1: float | None = None
    always_normal: dict[str, float] | None = None
    """The same nine for answering No Finding to every study."""
    image_gain_chance: float | None = None
    """A permutation test's p-value: how often shuffled images score at least as well."""
    own_rewards: dict[str, float] | None = None
    """The mean of each reward of the user's own that was asked for."""

    @property
    def collapsed(self) -> bool:
        """Whether its reports ignore the image, for all that is known."""
        if self.image_gain_chance is not None:
            return self.image_gain_chance > MAX_CHANCE
        if self.image_gain is not None:  # Format 1 kept the shuffles' SD, and no p-value.
            return self.image_gain <= 2 * (self.image_gain_noise or 0)
        return self.distinct_reports == 1


@dataclass(frozen=True)
class Difference:
    """One metric of two sets of reports for the same studies."""

    value: float
    against: float
    gain: float
    low: float
    """With `high`, the gain's 95% interval, from resampling the studies."""
    high: float
    p_value: float
    """Two-sided, and not corrected for the number of metrics."""


@dataclass(frozen=True)
class PairedTest:
    studies: int
    differences: dict[str, Difference]
    notes: list[str]


@dataclass(frozen=True)
class WrittenReport:
    study: str
    reference: str
    candidate: str
    own_rewards: dict[str, float] | None = None


@dataclass(frozen=True)
class ConstantReport:
    """The training report that scores best on validation when given for every study."""

    text: str
    validation: Evaluation
    test: Evaluation


@dataclass(frozen=True)
class Retrieval:
    """The scores of giving each study the report that a linear reader of its image chooses."""

    validation: Evaluation
    test: Evaluation


@dataclass(frozen=True)
class DatasetSummary:
    content_id: str
    studies: dict[Split, int]
    vocabulary: int
    synthetic: bool
    constant_report: ConstantReport
    retrieval: Retrieval


@dataclass(frozen=True)
class CurvePoint:
    step: int
    value: float


@dataclass(frozen=True)
class BaseSummary:
    content_id: str
    parameters: int
    precision: Literal["fp32", "bf16"]
    """What `auto` came to where the base was trained. Its trials take the same."""
    loss_curve: list[CurvePoint]
    validation_curve: list[CurvePoint]
    device: str | None = None
    """As in `TrainingSummary`."""


@dataclass(frozen=True)
class Environment:
    processor: str
    threads: int
    software: dict[str, str]
    """Versions, by package."""


@dataclass(frozen=True)
class TrainingSummary:
    """One SCST run."""

    reward_curve: list[CurvePoint]
    validation_curve: list[CurvePoint]
    advantage_spread: dict[str, float]
    """Of the base model's advantages: for the seven, and each other reward that is weighed."""
    raw_weights: dict[str, float]
    """The weights, summing to 1, that give the same gradient on unscaled metrics."""
    device: str | None = field(default=None, compare=False)
    """The GPU's name, or CPU, where it ended. None where that was not recorded."""
    environment: Environment | None = field(default=None, compare=False)
    """Of the process in which it ended. None where that was not recorded."""
