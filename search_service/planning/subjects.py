"""From the field by which a request names its subject, to that subject and its weights' space."""

from dataclasses import replace

from sqlalchemy import Connection

from rewardtune.search_service.planning.own_rewards import own_rewards_in
from rewardtune.search_service.planning.own_trainers import given_command, registered_trainer
from rewardtune.search_service.planning.runs.sheet import reading
from rewardtune.search_service.planning.runs.table import parse_table
from rewardtune.search_service.planning.spaces import weight_space
from rewardtune.search_service.runners.external import ExternalTrainer
from rewardtune.search_service.runners.overrides import overridden, refuse_unknown
from rewardtune.search_service.runners.own_identity import project_of
from rewardtune.search_service.runners.registry import AnySubject
from rewardtune.search_service.runners.scst import Training
from rewardtune.search_service.runners.table import RecordedTable
from rewardtune.search_service.runners.versions import Versions
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.requests import SearchRequest
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store import assets
from rewardtune.search_service.store.own_trainers import own_trainers
from rewardtune.search_service.strategies.space import Space
from rewardtune.trainer.presets import PRESETS

Resolved = tuple[AnySubject, Space]


def resolve_subject(db: Connection, request: SearchRequest, settings: Settings) -> Resolved:
    resolvers = {
        "base": _base,
        "runner": _own_trainer,
        "command": _own_trainer,
        "table": _table,
        "external": _external,
    }
    return resolvers[request.kind](db, request, settings)


def _base(db: Connection, request: SearchRequest, settings: Settings) -> Resolved:
    assert request.base is not None
    own_rewards = own_rewards_in(db, settings, request)
    base = assets.get_finished(db, Base, request.base)
    dataset = assets.get(db, Dataset, base.dataset)
    assert base.summary is not None
    assert dataset.content_id is not None
    preset = PRESETS[base.preset]
    refuse_unknown(request.recipe, preset.recipe, preset.decoding)
    decoding = overridden(preset.decoding, request.recipe)
    defaults = preset.recipe_for(base.settings)
    if not decoding.repetition_penalty:
        defaults = defaults.without_penalty()
    recipe = overridden(defaults, request.recipe)
    if recipe.precision == "auto":
        # In format 1, which named no device, a CPU's `auto` could be bf16.
        is_outdated = base.settings.precision == "auto" and base.summary.device is None
        recipe = replace(recipe, precision="fp32" if is_outdated else base.summary.precision)
    with reading("recipe"):
        recipe.check_base(base.settings)
    if request.param.get("smooth_rewards") not in (None, [False]) or request.baseline.get(
        "smooth_rewards"
    ):
        with reading("param"):
            replace(recipe, smooth_rewards=True).check_base(base.settings)
    training = Training(
        base=base.name,
        base_id=base.summary.content_id,
        dataset=dataset.name,
        dataset_id=dataset.content_id,
        synthetic=dataset.synthetic,
        recipe=recipe,
        decoding=decoding,
        versions=Versions.installed(request.blend),
        own_rewards=own_rewards,
    )
    return training, _space(request, training)


def _own_trainer(db: Connection, request: SearchRequest, settings: Settings) -> Resolved:
    name = request.runner
    trainer = registered_trainer(settings, name) if name else given_command(request)
    request.refuse_other_rewards(trainer.rewards)
    trainer.project = project_of(trainer, own_trainers(db))
    return trainer, _space(request, trainer)


def _table(db: Connection, request: SearchRequest, settings: Settings) -> Resolved:
    assert request.table is not None
    table = parse_table(request.table, request.goal, request.metrics or ())
    return RecordedTable.of(table), table.space


def _external(db: Connection, request: SearchRequest, settings: Settings) -> Resolved:
    trainer = ExternalTrainer(memo=request.memo, scale_free=request.scale_free)
    return trainer, _space(request, trainer)


def _space(request: SearchRequest, subject: AnySubject) -> Space:
    return weight_space(request, subject.default_rewards(), subject.only_ratios_matter())
