"""The runners that a plan calls for."""

from rewardtune.search_service.errors import ConflictError
from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.base import Runner
from rewardtune.search_service.runners.blend import BlendRunner
from rewardtune.search_service.runners.evaluator import Evaluator
from rewardtune.search_service.runners.own import OwnRunner, describe_trainer
from rewardtune.search_service.runners.own_identity import change_since
from rewardtune.search_service.runners.scst import ScstRunner
from rewardtune.search_service.runners.table import TableRunner
from rewardtune.search_service.schemas.searches import Plan, Training
from rewardtune.search_service.strategies.stages import expert_weights, space_of


def evaluator_of(home: Home, training: Training) -> Evaluator:
    return Evaluator(home, training.dataset_id, training.decoding, training.versions)


def refuse_changed_code(home: Home, plan: Plan) -> None:
    """A search goes on only with the code that it began with. Imports a trainer of the user's."""
    if plan.training:
        plan.training.versions.require_installed()
    if began := plan.runner:
        now = describe_trainer(home, {began.name: began.target}, began.name)
        if cause := change_since(began, now):
            raise ConflictError(cause)


def training_runner(home: Home, plan: Plan) -> Runner:
    if training := plan.training:
        return ScstRunner(evaluator_of(home, training), training.base_id, training.recipe)
    if plan.runner:
        return OwnRunner(home, plan.runner, plan.objective)
    assert plan.table_id is not None
    return TableRunner(home, plan.table_id)


def blend_runner(home: Home, plan: Plan) -> BlendRunner:
    assert plan.training is not None
    trainer, space = training_runner(home, plan), space_of(plan)
    experts = {
        metric: trainer.task(space.identity(weights), plan.seed).key
        for metric, weights in expert_weights(plan).items()
    }
    evaluator = evaluator_of(home, plan.training)
    return BlendRunner(evaluator, experts, plan.training.recipe.scale_advantages)
