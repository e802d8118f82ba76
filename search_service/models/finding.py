"""From what a user calls a model to the model."""

import shlex
from collections.abc import Mapping

from sqlalchemy import Connection

from rewardtune.search_service.errors import ConflictError, NotFoundError
from rewardtune.search_service.home import Home
from rewardtune.search_service.runners.evaluator import Evaluator
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.models import Model
from rewardtune.search_service.schemas.searches import Search, Trial
from rewardtune.search_service.store import assets, history, memo, searches
from rewardtune.search_service.store.naming import find_search_id
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.settings import Recipe


def find_model(db: Connection, home: Home, name: str) -> Model:
    """`name` is a base's, a search's for its winner, `SEARCH/N`, or a trial's key."""
    if assets.find(db, Base, name):
        model = _base(db, assets.get_finished(db, Base, name))
    else:
        model = _trial(*_find_trial(db, name))
    if not home.checkpoint(model.key).exists():
        base = assets.get(db, Base, model.base)
        defaults = PRESETS[base.preset].recipe_for(base.settings)
        raise ConflictError(_why_there_is_no_checkpoint(name, model, defaults))
    # A blend gets its image gain only after its trial.
    method = scored_by(db, home, model).method
    if measured := memo.find_measurement(db, model.key, method, "val"):
        model.validation = measured.evaluation
    return model


def evaluator_for(home: Home, model: Model) -> Evaluator:
    return Evaluator(home, model.dataset_id, model.decoding)


def scored_by(db: Connection, home: Home, model: Model) -> Evaluator:
    """As the model's search scored it, even if the metrics have changed since."""
    training = searches.get(db, model.search).plan.training if model.search else None
    return training.evaluator(home) if training else evaluator_for(home, model)


def caveats(model: Model) -> list[str]:
    notes = []
    if model.validation and model.validation.collapsed:
        notes.append(
            "The model has collapsed: on validation its reports gain no more from the image than "
            "chance gives."
        )
    if model.synthetic:
        notes.append("The model was trained on synthetic data.")
    return notes


def _base(db: Connection, base: Base) -> Model:
    dataset = assets.get(db, Dataset, base.dataset)
    assert base.summary is not None
    assert dataset.content_id is not None
    return Model(
        key=base.summary.content_id,
        kind="base",
        base=base.name,
        base_id=base.summary.content_id,
        dataset=dataset.name,
        dataset_id=dataset.content_id,
        synthetic=dataset.synthetic,
        decoding=PRESETS[base.preset].decoding,
        validation=base.validation,
    )


def _find_trial(db: Connection, name: str) -> tuple[Search, Trial]:
    # A search's name may hold slashes, so the whole text is tried first.
    if search_id := find_search_id(db, name):
        search = searches.get(db, search_id)
        return search, history.get_trial(db, search.id, _winner(search))
    named, _, number = name.rpartition("/")
    if number.isdecimal() and len(number) < 10 and (search_id := find_search_id(db, named)):
        return searches.get(db, search_id), history.get_trial(db, search_id, int(number))
    if found := history.find_by_key(db, name):
        return searches.get(db, found[0]), found[1]
    raise NotFoundError(
        f"There is no model {name!r}. Give a base's name, a search's id or name, SEARCH/N for "
        "its trial N, or a trial's key; `rewardtune list` shows bases and searches."
    )


def _winner(search: Search) -> int:
    if search.answer_budget and search.best:
        return search.best.trial
    if search.closest:
        raise ConflictError(f"Search {search.id} has no winner: no trial met its limits.")
    leader = f" Its leader so far is {search.id}/{search.best.trial}." if search.best else ""
    raise ConflictError(f"Search {search.id} has no winner: it is {search.status}.{leader}")


def _trial(search: Search, trial: Trial) -> Model:
    if (training := search.plan.training) is None:
        whose = (
            "it replays a table" if search.plan.subject.is_recorded else "its runner keeps its own"
        )
        raise ConflictError(f"Search {search.id} has no model to use here: {whose}.")
    if trial.stage == "history":
        raise ConflictError(f"Trial {search.id}/{trial.number} has no model: it was imported.")
    if trial.status != "finished":
        raise ConflictError(f"Trial {search.id}/{trial.number} has no model: it is {trial.status}.")
    return Model(
        **{name: value for name, value in training if name not in ("kind", "recipe")},
        recipe=training.recipe_with(trial.params),
        key=trial.key,
        kind="blend" if trial.stage == "blends" else "trial",
        search=search.id,
        trial=trial.number,
        weights=trial.weights,
        seed=trial.seed,
        validation=trial.validation,
    )


def _why_there_is_no_checkpoint(name: str, model: Model, defaults: Recipe) -> str:
    if model.kind == "base":
        return f"The checkpoint of the base {name!r} is missing from the home folder."
    if model.kind == "blend":
        return f"The blend {name} has no checkpoint: a search keeps only that of its best blend."
    return (
        f"The checkpoint of {name} was removed, as `rewardtune gc` does; its scores are kept. "
        f"This trains it again: `{_training_command(model, defaults)}`"
    )


def _training_command(model: Model, defaults: Recipe) -> str:
    assert model.weights is not None
    assert model.recipe is not None
    weights = ",".join(f"{metric}={weight}" for metric, weight in model.weights.items())
    words = ["rewardtune", "train", model.base, "--weights", weights, "--seed", str(model.seed)]
    return shlex.join(words + changed_settings(vars(model.recipe), defaults))


def changed_settings(settings: Mapping[str, object], defaults: object) -> list[str]:
    """The options by which a command gets these settings."""
    changed = (name for name in settings if settings[name] != getattr(defaults, name))
    return [word for name in changed for word in ("--set", f"{name}={settings[name]}")]
