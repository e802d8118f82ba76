"""From a search back to a request that leaves nothing to defaults or to the memo."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace

from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.command.subject import CommandTrainer
from rewardtune.search_service.runners.external import ExternalTrainer
from rewardtune.search_service.runners.own import OwnTrainer
from rewardtune.search_service.runners.scst import Training
from rewardtune.search_service.runners.table import TableRunner
from rewardtune.search_service.schemas.fields import MAX_WEIGHT
from rewardtune.search_service.schemas.plans import Plan, space_of, strategy_of
from rewardtune.search_service.schemas.requests import EarlierTrial
from rewardtune.search_service.schemas.searches import Search, Trial
from rewardtune.search_service.strategies.base import EXPLORING, Observation
from rewardtune.search_service.strategies.space import Identity
from rewardtune.search_service.strategies.values import Combination

Fields = dict[str, object]
_AS_PLANNED = {
    *("strategy", "seed", "objective", "front", "parallel", "blend", "baseline", "raw_baseline"),
    *("max_trials", "max_seconds", "confirm"),
}


def request_of(
    home: Home, search: Search, trials: Sequence[Trial], earlier: Sequence[Observation]
) -> Fields:
    plan = search.plan
    request: Fields = {"name": search.name} | plan.model_dump(include=_AS_PLANNED)
    request |= _table(home, plan) if plan.subject.is_recorded else _subject(plan) | _space(plan)
    request["require"] = [
        f"{limit.metric}{limit.relation}{'base' if limit.of_base else limit.bound}"
        for limit in plan.require
    ]
    if plan.preview:
        request |= {"preview": True, "dataset": None if plan.training else plan.preview.dataset}
    if strategy_of(plan).learns_from_earlier:
        fields = EarlierTrial.model_fields
        request["earlier"] = [{name: getattr(each, name) for name in fields} for each in earlier]
        request["cold"] = not earlier
    if imported := [trial for trial in trials if trial.stage == "history"]:
        request["history"] = _csv(list(map(_imported_row, imported)))
    if plan.max_seconds and search.status == "finished":
        # The same time buys other trials on another machine.
        tried = sum(trial.stage in EXPLORING and trial.status != "skipped" for trial in trials)
        request |= {"max_seconds": None, "max_trials": tried}
    return {name: value for name, value in request.items() if value or name == "seed"}


def _subject(plan: Plan) -> Fields:
    match subject := plan.subject:
        case Training():
            settings = asdict(subject.recipe) | asdict(subject.decoding)
            fixed = {name: value for name, value in settings.items() if name not in plan.params}
            return {"base": subject.base, "recipe": fixed}
        case OwnTrainer(name=name) | CommandTrainer(name=str(name)):
            return {"runner": name}
        case CommandTrainer():
            as_given = subject.model_dump(include={"version", "scale_free", "sbatch"})
            return {"command": subject.target, "slurm": subject.is_submitted(), **as_given}
        case ExternalTrainer():
            return {"external": True, "memo": subject.memo, "scale_free": subject.scale_free}
    return {}


def _space(plan: Plan) -> Fields:
    """`metrics` keeps the order of the weights, by which greedy breaks ties."""
    axes: dict[str, object] = {**plan.space, **plan.params}
    axes |= {name: asdict(searched) for name, searched in plan.ranges.items()}
    fields: Fields = {"metrics": list(plan.space)}
    counted = next((axes[name] for name in plan.space if _is_counted(axes[name])), None)
    if isinstance(counted, list):
        fields |= {"max_weight": counted[-1], "allow_zero": counted[0] == 0}
    fields["weight"] = {name: axes[name] for name in plan.space if axes[name] != counted}
    fields["param"] = {name: axes[name] for name in plan.params}
    if plan.ranges:
        cut = space_of(plan).axes
        fields["range_steps"] = next(
            steps
            for steps in range(max(len(cut[name]) for name in plan.ranges), 101)
            if all(each.cut(steps) == cut[name] for name, each in plan.ranges.items())
        )
    return fields


def _is_counted(values: object) -> bool:
    """Whether they are the whole numbers from 0 or 1."""
    return isinstance(values, list) and any(
        values == list(range(first, first + len(values))) and values[-1] <= MAX_WEIGHT
        for first in (0, 1)
        if len(values) > 1
    )


def _table(home: Home, plan: Plan) -> Fields:
    assert plan.table_id is not None
    space, runner = space_of(plan), TableRunner(home, plan.table_id)
    distinct: dict[Identity, Combination] = {}
    for point in space:
        distinct.setdefault(space.identity(point), point)
    points = list(distinct.values())
    results = runner.run([runner.task_for(space, point, plan.seed) for point in points])
    rows = [
        dict(_cells(*space.split(point), result.validation.metrics))
        for point, result in zip(points, results, strict=True)
    ]
    # A column that does not vary is read as a weight only if it is named as one.
    has_constants = any(len(values) == 1 for values in space.axes.values())
    fields: Fields = {"table": _csv(rows), "metrics": list(space.axes) if has_constants else None}
    # A baseline cannot spell every column's name, so it names only what the user must have.
    (weights, params), (ones, firsts) = map(
        space.split, (space.start, replace(space, baseline=None).start)
    )
    chosen = {name: value for name, value in params.items() if value != firsts[name]}
    return fields | {"baseline": ({} if weights == ones else weights) | chosen}


def _imported_row(trial: Trial) -> Fields:
    cells = _cells(trial.weights, trial.params, trial.reported or {})
    return dict(cells) | {"seed": trial.seed, "status": trial.status}


def _cells(*groups: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """Weights, params and metrics, under the headers of `rewardtune trials`."""
    for prefix, values in zip(("weights.", "params.", "reported."), groups, strict=True):
        for name, value in values.items():
            is_bare = prefix == "reported." and name in ("score", "collapsed")
            yield name if is_bare else prefix + name, value


def _csv(rows: Sequence[Fields]) -> str:
    text = io.StringIO()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
