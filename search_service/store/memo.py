"""The memo: finished trials, their evaluations, and claims on the trials under way."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, Select, bindparam, func, select, update
from sqlalchemy.dialects.sqlite import insert

from rewardtune.search_service.runners.base import Measurement, Runner, Task, TrialResult
from rewardtune.search_service.store.tables import evaluations, trials
from rewardtune.trainer.results import Evaluation, Split, TrainingSummary

_TRAINING_SUMMARY = TypeAdapter(TrainingSummary)

# Built once: building a statement costs ten times what running it does.
_CLAIM = insert(trials).on_conflict_do_update(
    index_elements=[trials.c.key],  # SQLite needs it before 3.35, as on RHEL 9.
    set_={"owner": insert(trials).excluded.owner, "attempt": trials.c.attempt + 1},
    where=trials.c.owner.is_(None) & ~trials.c.finished,
)
_FINISH = (
    update(trials)
    .where(trials.c.key == bindparam("trial"), ~trials.c.finished)
    .values(finished=True, owner=None)
)
_MEASURED = evaluations.c["score", "metrics", "seconds", "reported"]
_SAVE_MEASUREMENT = insert(evaluations).on_conflict_do_nothing()


def claim(db: Connection, runner: Runner, task: Task, owner: str) -> bool:
    """Take the sole right to run a trial, unless it is finished or another search holds it."""
    first_attempt = {"runner": runner.id, "finished": False, "owner": owner, "attempt": 1}
    return db.execute(_CLAIM, vars(task) | first_attempt).rowcount == 1


def release(db: Connection, owner: str, keys: Sequence[str] | None = None) -> None:
    """Give up some claims, or all. A failed trial is released too: it is never a memo hit."""
    released = update(trials).filter_by(owner=owner).values(owner=None)
    db.execute(released if keys is None else released.where(trials.c.key.in_(keys)))


def finish(db: Connection, runner: Runner, results: Mapping[str, TrialResult]) -> None:
    ended = [
        {"trial": key, "seconds": each.seconds, "summary": each.summary and asdict(each.summary)}
        for key, each in results.items()
    ]
    db.execute(_FINISH, ended)
    rows = [_row(key, runner.method, "val", each.validation) for key, each in results.items()]
    db.execute(_SAVE_MEASUREMENT, rows)


def is_finished(db: Connection, key: str) -> bool:
    return bool(db.scalar(select(trials.c.finished).filter_by(key=key)))


def finished_by_key(db: Connection) -> dict[str, bool]:
    """Every trial that was ever claimed."""
    return {row.key: row.finished for row in db.execute(select(trials.c.key, trials.c.finished))}


def look_up(db: Connection, runner: Runner, keys: Sequence[str]) -> dict[str, TrialResult]:
    """The results, without their summaries, of those trials that are finished and evaluated."""
    rows = db.execute(_evaluated(runner).where(trials.c.key.in_(keys)))
    return {row[0]: TrialResult(row[1], _measurement(*row[2:])) for row in map(list, rows)}


def earlier_results(
    db: Connection, runner: Runner, below_seed: int
) -> list[tuple[Task, Measurement]]:
    matching = (trials.c.runner == runner.id) & (trials.c.seed < below_seed)
    query = _evaluated(runner).add_columns(*trials.c["weights", "seed", "params"]).where(matching)
    return [
        (_task(row), _measurement(*row[2:6])) for row in db.execute(query.order_by(trials.c.key))
    ]


def finished_tasks(db: Connection, runner: Runner, seed: int) -> list[tuple[Task, bool]]:
    """The runner's finished trials, and whether each has its kind of evaluation."""
    evaluated = select(evaluations).filter_by(model=trials.c.key, method=runner.method, split="val")
    matching = select(*trials.c["key", "weights", "seed", "params"], evaluated.exists())
    rows = db.execute(
        matching.filter_by(runner=runner.id, seed=runner.seed_of(seed), finished=True)
    )
    return [(_task(row), row[-1]) for row in rows]


def mean_seconds(db: Connection, runner: Runner) -> float | None:
    seconds = func.avg(trials.c.seconds + evaluations.c.seconds)
    query = _evaluated(runner).with_only_columns(seconds).where(trials.c.runner == runner.id)
    mean: float | None = db.scalar(query)
    return mean


def training_summary(db: Connection, key: str) -> TrainingSummary | None:
    summary = db.scalar(select(trials.c.summary).filter_by(key=key))
    return None if summary is None else _TRAINING_SUMMARY.validate_python(summary)


def save_measurement(
    db: Connection, model: str, method: str, split: Split, measurement: Measurement
) -> None:
    db.execute(_SAVE_MEASUREMENT, _row(model, method, split, measurement))


def _row(model: str, method: str, split: Split, measurement: Measurement) -> dict[str, object]:
    return {
        "model": model,
        "method": method,
        "split": split,
        "score": measurement.score,
        "metrics": measurement.evaluation and asdict(measurement.evaluation),
        "reported": measurement.reported,
        "seconds": measurement.seconds,
    }


def find_measurement(db: Connection, model: str, method: str, split: Split) -> Measurement | None:
    query = select(*_MEASURED).filter_by(model=model, method=method, split=split)
    row = db.execute(query).one_or_none()
    return None if row is None else _measurement(*row)


def _evaluated(runner: Runner) -> Select[Any]:
    return select(trials.c.key, trials.c.seconds, *_MEASURED).join(
        evaluations,
        (evaluations.c.model == trials.c.key)
        & (evaluations.c.method == runner.method)
        & (evaluations.c.split == "val"),
    )


def _task(row: Any) -> Task:
    return Task(row.key, row.weights, row.seed, row.params)


def _measurement(score: float | None, metrics: Any, seconds: float, reported: Any) -> Measurement:
    return Measurement(score, metrics and Evaluation(**metrics), seconds, reported)
