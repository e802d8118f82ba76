"""The record of a search, and the commands that make its inputs again."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rewardtune.search_service.models.finding import changed_settings
from rewardtune.search_service.report.facts import Facts
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.record import RecordedTrial, SearchRecord, content_ids
from rewardtune.search_service.tracking.provenance import installed
from rewardtune.trainer.presets import PRESETS

RECORD_FILE = "record.json"
# A record goes to reviewers, and a path may name its author.
_PATHS: Any = {
    "subject": dict.fromkeys(("file", "source", "line", "target", "sbatch"), True)
    | {"own_rewards": {"__all__": {"file"}}},
    "training": True,
    "runner": True,
    "table_id": True,
}


def record_of(facts: Facts) -> SearchRecord:
    search, trials = facts.search, list(map(RecordedTrial.of, facts.trials))
    inputs = {"dataset": facts.dataset, "base": facts.base}
    seeds = {
        "search": [search.plan.seed],
        "confirmation": sorted({trial.seed for trial in trials if trial.stage == "confirmation"}),
        "pretraining": [facts.base.settings.seed] if facts.base else [],
    }
    return SearchRecord(
        search=search.id,
        status=search.status,
        launched_at=search.created_at,
        marks=facts.marks,
        commands=list(map(shlex.join, _commands(facts))),
        request=facts.request,
        plan=search.plan.model_dump(mode="json", exclude=_PATHS),
        seeds={name: each for name, each in seeds.items() if each},
        content_ids=content_ids(search.plan),
        settings={name: asdict(asset.settings) for name, asset in inputs.items() if asset},
        versions=search.plan.training.versions.pinned if search.plan.training else {},
        hardware=facts.hardware,
        written_by=installed()["rewardtune"],
        winner=trials[search.best.trial - 1] if search.best and search.answer_budget else None,
        verdicts=[verdict for verdict in (search.verdict, search.raw_verdict) if verdict],
        trials=trials,
    )


def _commands(facts: Facts) -> Iterator[list[str]]:
    if facts.dataset:
        yield _import_command(facts.dataset)
    if facts.base:
        yield _pretraining_command(facts.base)
    yield ["rewardtune", "rerun", RECORD_FILE]


def _import_command(dataset: Dataset) -> list[str]:
    words = ["rewardtune", "data", "add", dataset.name, "PATH", "--preset", dataset.preset]
    for option in ("images", "reports", "features"):
        words += [f"--{option}", option.upper()] if getattr(dataset, option) else []
    settings = asdict(dataset.settings)
    if dataset.features:
        del settings["backbone"]
    return words + changed_settings(settings, PRESETS[dataset.preset].data)


def _pretraining_command(base: Base) -> list[str]:
    model = base.settings.model
    words = ["rewardtune", "pretrain", base.dataset, "--name", base.name, "--preset", base.preset]
    defaults = PRESETS[base.preset].pretraining_of(model)
    return [*words, "--model", model, *changed_settings(asdict(base.settings), defaults)]
