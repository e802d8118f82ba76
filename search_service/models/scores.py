"""A model's scores on a split, with bootstrap intervals and its gains over the yardsticks."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from rewardtune.search_service.home import Home
from rewardtune.search_service.models.finding import caveats, evaluator_for, find_model, scored_by
from rewardtune.search_service.planning.own_rewards import own_rewards_among
from rewardtune.search_service.runners.baselines import RetrievalBaseline
from rewardtune.search_service.runners.evaluator import Evaluator
from rewardtune.search_service.schemas.assets import Dataset
from rewardtune.search_service.schemas.fields import refuse_other_names
from rewardtune.search_service.schemas.model_requests import EvaluateRequest
from rewardtune.search_service.schemas.models import (
    Interval,
    Model,
    ModelEvaluation,
    Rival,
    Yardstick,
)
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store import assets, memo
from rewardtune.trainer.clinical.coverage import foreign_share, language_notes
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.results import Evaluation, Split, WrittenReport
from rewardtune.trainer.rewards.own import values_of

if TYPE_CHECKING:
    from rewardtune.trainer.evaluation.bootstrap import Resampled


@dataclass(frozen=True)
class Scoring:
    """All that the work needs of the store, so that no transaction stays open while it runs."""

    model: Model
    split: Split
    evaluator: Evaluator
    constant_report: str
    known: Evaluation | None
    against: "Scoring | None" = None

    def measured(self) -> tuple[Evaluation, list[WrittenReport]]:
        key, evaluation = self.model.key, self.known
        if evaluation is None or not self.evaluator.reports(key, self.split):
            evaluation = self.evaluator.measure(key, self.split).evaluation
        assert evaluation is not None
        return evaluation, self.evaluator.reports(key, self.split)


def plan_scoring(
    db: Connection, home: Home, settings: Settings, request: EvaluateRequest
) -> Scoring:
    model = find_model(db, home, request.model)
    refuse_other_names("reward", request.reward or [], settings.rewards)
    names = request.reward
    if names is None:
        names = [reward.name for reward in scored_by(db, home, model).own_rewards]
    own_rewards = own_rewards_among(db, settings, names)

    def scoring(model: Model, against: Scoring | None = None) -> Scoring:
        if request.beam is not None:
            model.decoding = replace(model.decoding, beam=request.beam)
        evaluator = replace(evaluator_for(home, model), own_rewards=own_rewards)
        constant = assets.get(db, Dataset, model.dataset).constant_report
        assert constant is not None
        measured = memo.find_measurement(db, model.key, evaluator.method, request.split)
        known = measured.evaluation if measured else None
        return Scoring(model, request.split, evaluator, constant.text, known, against)

    rival = scoring(find_model(db, home, request.against)) if request.against else None
    return scoring(model, rival)


def evaluate_model(scoring: Scoring) -> ModelEvaluation:
    """For a side process, since it loads numba and torch."""
    from rewardtune.trainer.evaluation.bootstrap import Resampled

    model, split, evaluator = scoring.model, scoring.split, scoring.evaluator
    (evaluation, written), rival = scoring.measured(), scoring.against
    against = rival and compare_models(model, written, rival.model, rival.measured()[1])
    references = [report.reference for report in written]
    ours = Resampled.of_written(written)

    def yardstick(candidates: list[str]) -> Yardstick:
        own = values_of(evaluator.hosted_rewards, candidates, references)
        theirs = Resampled.of(references, candidates, own=own)
        return Yardstick(metrics=_intervals(theirs), gain=_intervals(ours - theirs))

    base = None
    if model.kind != "base":
        if not evaluator.reports(model.base_id, split):
            evaluator.measure(model.base_id, split)
        base = yardstick([report.candidate for report in evaluator.reports(model.base_id, split)])
    constant = yardstick([scoring.constant_report] * len(written))
    retrieved = _retrieved(evaluator, split)
    retrieval = yardstick(retrieved) if retrieved else None
    yardsticks = {"one constant report": constant, "retrieval": retrieval, "the base": base}
    return ModelEvaluation(
        model=model,
        split=split,
        studies=len(written),
        evaluation=evaluation,
        metrics=_intervals(ours),
        constant_report=constant,
        retrieval=retrieval,
        base=base,
        against=against,
        notes=_notes(model, split, yardsticks) + language_notes(foreign_share(references)),
    )


def compare_models(
    model: Model, written: list[WrittenReport], other: Model, its_reports: list[WrittenReport]
) -> Rival:
    """Two datasets may have studies in common, as when only their backbones differ."""
    from rewardtune.trainer.evaluation.paired import METHOD, paired_test
    from rewardtune.trainer.evaluation.tallies import Tallies

    theirs = {(report.study, report.reference): report for report in its_reports}
    ours = [report for report in written if (report.study, report.reference) in theirs]
    if not ours:
        raise InputError(
            f"against: these splits of {model.dataset} and {other.dataset} have no "
            "study in common with the same reference, so the two models cannot be paired"
        )
    paired = [theirs[report.study, report.reference] for report in ours]
    notes = [note.replace("The model", "The other model") for note in caveats(other)]
    if len(ours) < max(len(written), len(its_reports)):
        notes.append(
            f"The two are compared on the {len(ours):,} studies that these splits of "
            f"{model.dataset} and {other.dataset} share."
        )
    if other.decoding != model.decoding:
        notes.append("The two decode differently, and the difference includes that.")
    differences = paired_test(Tallies.of_written(ours), Tallies.of_written(paired))
    return Rival(model=other, studies=len(ours), differences=differences, notes=[*notes, METHOD])


def _retrieved(evaluator: Evaluator, split: Split) -> list[str] | None:
    try:
        return RetrievalBaseline(evaluator).reports(split)
    except OSError:
        if os.access(evaluator.dataset, os.W_OK):
            raise
        return None  # It has no reader, and cannot be given one.


def _intervals(resampled: "Resampled") -> dict[str, Interval]:
    return {name: Interval(**each._asdict()) for name, each in resampled.intervals().items()}


def _notes(model: Model, split: Split, yardsticks: dict[str, Yardstick | None]) -> list[str]:
    notes = caveats(model)
    for name, yardstick in yardsticks.items():
        if yardstick and (gain := yardstick.gain["score"]).low <= 0:
            relation = "is below" if gain.high < 0 else "cannot be told from"
            notes.append(f"Its Score {relation} that of {name}.")
    if split == "train":
        notes.append("The model was trained on these studies.")
    elif split == "val":
        notes.append("Models are chosen on validation, which flatters them. Report the test split.")
    notes.append("The 95% intervals cover the draw of studies, not the seed of training.")
    return notes
