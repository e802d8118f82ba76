"""All that a report needs of a home folder, from one snapshot."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from rewardtune.search_service.report import words
from rewardtune.search_service.report.request import request_of
from rewardtune.search_service.schemas.analysis import Analysis, ComparedSearch, Effect
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.schemas.record import Hardware
from rewardtune.search_service.schemas.searches import Best, Search, Trial
from rewardtune.search_service.store import assets, history, memo, searches
from rewardtune.search_service.views.analysis import analyse
from rewardtune.search_service.views.comparison import compare
from rewardtune.search_service.views.reading import Reader


@dataclass(frozen=True)
class Facts:
    search: Search
    trials: list[Trial]
    analysis: Analysis
    cost: ComparedSearch
    greedy: ComparedSearch | None
    """Another search, of the same space and scores, that greedy ran to its end."""
    seconds_per_training: float | None
    """None where the service ran no training, and so timed none."""
    base: Base | None
    dataset: Dataset | None
    """The base's, or else the preview's."""
    hardware: list[Hardware]
    request: dict[str, Any]

    @property
    def plan(self) -> Plan:
        return self.search.plan

    @property
    def answer(self) -> Best | Trial | None:
        return self.search.best or self.search.closest

    @property
    def answer_number(self) -> int | None:
        best, closest = self.search.best, self.search.closest
        return best.trial if best else closest.number if closest else None

    @property
    def answer_title(self) -> str:
        if self.plan.is_one_trial:
            return "Trained"
        if self.search.closest:
            return "Closest to the limits"
        return "Winner" if self.search.answer_budget else "Leader so far"

    @property
    def learnt_from(self) -> str:
        earlier = len(self.request.get("earlier", ()))
        known = {"earlier trial": earlier, "imported run": self.cost.imported}
        told = [words.counted(count, noun) for noun, count in known.items() if count]
        return words.listed(told) if self.plan.strategy == "guided" else ""

    @property
    def collapse(self) -> str:
        measured = "it gains no more from the image than chance gives"
        return measured if self.plan.training else "its trainer reported so"

    @property
    def fitted_effects(self) -> list[Effect]:
        effects = (*self.analysis.effects, *self.analysis.param_effects)
        return [effect for effect in effects if effect.slope is not None]

    @property
    def fitted_to(self) -> str:
        which = "the predictions of the blends" if self.plan.blend else "the trials"
        return which + " that did not collapse" * any(trial.collapsed for trial in self.trials)

    @property
    def marks(self) -> list[str]:
        """What each table and figure must say, since it may be pasted without the others."""
        is_synthetic = bool(self.dataset and self.dataset.synthetic)
        applying = {
            "Synthetic data": is_synthetic and self.base is not None,
            "Preview of synthetic data": is_synthetic and self.base is None,
            "Simulated on recorded results": self.plan.subject.is_recorded,
            "Unfinished search": self.search.status != "finished",
        }
        return [mark for mark, applies in applying.items() if applies]


def gather_facts(reader: Reader, search_id: str) -> Facts:
    db, search = reader.db, reader.search(search_id)
    plan, trials = search.plan, list(history.each_trial(db, search.id))
    cost, *greedy = compare(db, [search.id, *_whole_greedy_searches(db, search)[:1]]).searches
    is_timed = not (plan.subject.is_recorded or plan.subject.is_external)
    reads = plan.training or plan.preview
    return Facts(
        search=search,
        trials=trials,
        analysis=analyse(db, search),
        cost=cost,
        greedy=next(iter(greedy), None),
        seconds_per_training=history.mean_training_seconds(db, search.id) if is_timed else None,
        base=assets.get(db, Base, plan.training.base) if plan.training else None,
        dataset=assets.find(db, Dataset, reads.dataset) if reads else None,
        hardware=_hardware(db, trials) if plan.training else [],
        request=request_of(
            reader.home, search, trials, searches.earlier_observations(db, search.id)
        ),
    )


def _whole_greedy_searches(db: Connection, search: Search) -> list[str]:
    plan = search.plan
    return [
        other.id
        for other in searches.searches_like(db, plan, "greedy")
        if other.id != search.id
        and other.status == "finished"
        and not (other.plan.max_trials or other.plan.max_seconds)
        and (other.plan.require, other.plan.rivals) == (plan.require, plan.rivals)
    ]


def _hardware(db: Connection, trials: list[Trial]) -> list[Hardware]:
    """As each training stored it. A reused one may have run long ago, and elsewhere."""
    trained = (trial for trial in trials if trial.source in ("trained", "reused"))
    summaries = filter(None, (memo.training_summary(db, trial.key) for trial in trained))
    kinds = [Hardware(device=each.device, environment=each.environment) for each in summaries]
    counts = Counter(kind.model_dump_json() for kind in kinds)
    return [
        Hardware.model_validate_json(kind).model_copy(update={"trainings": trainings})
        for kind, trainings in counts.most_common()
    ]
