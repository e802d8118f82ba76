"""A search, its trials and its result."""

from datetime import datetime
from typing import Literal

from pydantic import Field, computed_field

from rewardtune.search_service.document import Document
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.schemas.requests import Budget
from rewardtune.search_service.strategies.base import Outlook, Stage
from rewardtune.search_service.strategies.goal import Limit
from rewardtune.search_service.strategies.values import Combination, Params
from rewardtune.search_service.tracking.progress import Activity
from rewardtune.trainer.results import ConstantReport, Evaluation, TrainingSummary

# An external search is `waiting` for its user to run trials and tell their results.
Status = Literal["queued", "running", "waiting", "finished", "failed", "cancelled"]
TrialStatus = Literal["queued", "running", "finished", "failed", "skipped"]
Source = Literal["trained", "reused", "blended", "imported"]
# Trials of these stages may be the answer. The others only inform it.
CONTENDING: tuple[Stage, ...] = ("search", "finalists")
ACTIVE: tuple[Status, ...] = ("queued", "running")

NamedWeights = dict[str, int | float]


class Cost(Document):
    trained: int = 0
    """Distinct trials that this search had to run."""
    reused: int = 0
    """Distinct trials that it took from the memo."""
    blended: int = 0
    failed: int = 0
    imported: int = 0
    """Runs made elsewhere, which cost it nothing."""
    grid_size: int
    seconds: float = 0
    """The runner time that it paid, for failed and interrupted attempts too."""
    seconds_alone: float = 0
    """The runner time that it would have paid with an empty memo."""


class Evaluated(Document):
    """A model that has a `validation` and a `test`."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def collapsed_on(self) -> list[str]:
        """The splits on which its reports ignore the image."""
        evaluations = {split: getattr(self, split) for split in ("validation", "test")}
        return [split for split, each in evaluations.items() if each and each.collapsed]


class Best(Evaluated):
    weights: NamedWeights
    params: Params = Field(default_factory=dict)
    score: float
    """The objective on validation: the Score, unless the search has its own."""
    trial: int
    collapsed: bool
    validation: Evaluation | None = None
    test: Evaluation | None = None
    reported: dict[str, float] | None = None
    """The metrics that a trainer of your own returned."""
    raw_weights: dict[str, float] | None = None
    """If the recipe rescales metrics: the equivalent weights for a trainer that does not."""
    model_key: str | None = None
    model: str | None = None
    """The folder of the trained model. It is not stored, since a home folder may move."""


class BestBlend(Evaluated):
    mix: dict[str, float]
    """Each expert's share of the parameters. These are not reward weights."""
    score: float
    trial: int
    collapsed: bool
    validation: Evaluation
    test: Evaluation
    model_key: str
    model: str | None = None


class Verdict(Document):
    """The winner against a rival, paired over fresh seeds."""

    against: NamedWeights
    against_params: Params = Field(default_factory=dict)
    seeds: int
    """The seeds at which both finished."""
    gain: float | None = None
    interval: tuple[float, float] | None = None
    """Each end holds with 95% confidence, however many seeds were looked at on the way."""
    covers_studies: bool = False
    """The interval covers the draw of validation studies too, and not only the seeds."""
    largest_difference: float | None = None
    """If it is within noise: the most by which the two may differ."""
    outcome: Literal[
        "better",
        "worse",
        "within noise",
        "collapses",
        "breaks a limit",
        "same weights",
        "too few seeds",
    ]
    text: str


class ModelScores(Evaluated):
    validation: Evaluation
    test: Evaluation | None = None


class Baselines(Document):
    base: ModelScores
    constant_report: ConstantReport
    base_score: float
    """The search's objective, on validation."""
    constant_report_score: float
    retrieval: ModelScores | None = None
    """Each study gets the report that a linear reader of its image chooses. None in format 1."""
    retrieval_score: float | None = None


class Trial(Document):
    """A trial as one search asked for it."""

    number: int
    """Its place, from 1, in the order in which the search asked."""
    key: str
    stage: Stage
    weights: NamedWeights
    params: Params = Field(default_factory=dict)
    seed: int
    status: TrialStatus = "queued"
    source: Source | None = None
    score: float | None = None
    collapsed: bool = False
    unmet: list[str] = Field(default_factory=list)
    """The search's limits that it breaks."""
    validation: Evaluation | None = None
    reported: dict[str, float] | None = None
    """The metrics that a trainer of your own returned, or that were imported."""
    seconds: float = 0
    """The runner time that it took, whichever search paid."""
    seconds_paid: float = 0
    """What this search paid for it, over all its attempts."""
    error: str | None = None
    revision: int = 0

    @property
    def combination(self) -> Combination:
        return self.weights | self.params


class MatchedTrial(Document):
    trial: int
    score: float
    """Its objective, as trained."""
    objective: float | None
    """As predicted, like `metrics`. None if the preview lacks one of its metrics."""
    metrics: dict[str, float]


class PreviewMatch(Document):
    """How well the preview predicted the combinations that were then trained."""

    predicted: Literal[True] = True
    trials: list[MatchedTrial]
    correlation: float | None
    """In the objective. It needs three trials."""
    mean_error: float | None
    correlations: dict[str, float]
    """In each metric."""
    text: str


class Result(Document):
    notes: list[str] = Field(default_factory=list)
    """What to know before using the answer, the gravest first."""
    all_collapsed: bool = False
    best: Best | None = None
    """None at the end only if no trial met the limits."""
    closest: Trial | None = None
    """Then, the trial that came nearest."""
    limits: list[Limit] = Field(default_factory=list)
    """The plan's, each with its bound once that is known."""
    front: list[Trial] = Field(default_factory=list)
    """The sound trials within the limits that no other beats on all of the front's metrics."""
    best_blend: BestBlend | None = None
    verdict: Verdict | None = None
    """Against the baseline."""
    raw_verdict: Verdict | None = None
    """Against equal raw weights, unless they are the baseline."""
    outlook: Outlook | None = None
    preview: PreviewMatch | None = None
    baselines: Baselines | None = None
    cost: Cost
    fewest_trials: int
    most_trials: int
    """Bounds on trained + reused + blended + failed at the end."""
    exhaustive: bool = False
    """Every combination of the space was scored."""
    answer_budget: Budget | None = None
    """The budget with which it last finished. That answer stands until it finishes again."""
    leader: Best | None = None
    """The best trial so far, if it has gone on since its answer. Before any, `best` is that."""


class RunningTrial(Document):
    number: int
    stage: Stage
    weights: NamedWeights
    params: Params = Field(default_factory=dict)
    activity: Activity | None
    """None until the trial has a worker."""


class Search(Result):
    id: str
    name: str | None
    status: Status
    error: str | None
    plan: Plan
    running: list[RunningTrial] = Field(default_factory=list)
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    seconds_elapsed: float = 0
    """The wall time that it has run, without the time that it was queued or ended."""
    outdated: str | None = None
    """Why it cannot go on, if the code that scores its trials has changed."""
    revision: int
    """Rises whenever the search or one of its trials changes, and is never shared by two."""


class TrialDetail(Trial):
    training: TrainingSummary | None = None


class Candidate(Document):
    weights: NamedWeights
    params: Params = Field(default_factory=dict)
    trial: int
    score: float | None = None
    collapsed: bool = False
    unmet: list[str] = Field(default_factory=list)
    status: TrialStatus = "queued"
    same_as: NamedWeights | None = None
    """The trial's own weights, if they are others of the same ratio."""


class SearchRound(Document):
    number: int
    stage: Stage
    purpose: str
    candidates: list[Candidate]
    decision: str | None = None
    chosen: NamedWeights | None = None
    chosen_params: Params = Field(default_factory=dict)
    remarks: list[str] = Field(default_factory=list)
    """Why a higher score was not chosen, and which candidates repeat a ratio."""


class SearchExport(Document):
    search: Search
    trials: list[Trial]
