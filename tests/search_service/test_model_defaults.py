from dataclasses import replace
from datetime import UTC, datetime

import pytest

from rewardtune.search_service.planning.plans import plan_base, plan_search
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.requests import BaseRequest, SearchRequest
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store import assets
from rewardtune.search_service.store.database import Database
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.results import BaseSummary
from rewardtune.trainer.settings import ARCHITECTURES

PAPER = PRESETS["paper"]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    shared = {"status": "finished", "preset": "paper", "created_at": datetime.now(UTC)}
    summary = BaseSummary("b", 1, "fp32", [], [])
    with Database(tmp_path_factory.mktemp("store") / "store.db").write() as db:
        for asset in (
            Dataset(name="d", path="", images=None, settings=PAPER.data, content_id="d", **shared),
            Base(name="b", dataset="d", settings=PAPER.pretraining, summary=summary, **shared),
        ):
            assets.save(db, asset)
        yield db


def pretraining(db, **request):
    return plan_base(db, BaseRequest(name="new", dataset="d", **request)).settings


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_has_settings_for_every_model(db, preset):
    planned = [pretraining(db, preset=preset, model=model).model for model in ARCHITECTURES]
    assert planned == list(ARCHITECTURES)


def test_a_transformer_has_its_own_defaults_however_it_is_named_and_the_user_has_the_last_word(db):
    named = pretraining(db, model="meshed-memory", recipe={"dropout": 0.3})
    assert (named.width, named.decoder_blocks, named.dropout) == (512, 3, 0.3)
    assert pretraining(db, recipe={"model": "meshed-memory", "dropout": 0.3}) == named
    assert pretraining(db) == PAPER.pretraining


def test_an_lstm_refuses_decoder_blocks(db):
    with pytest.raises(InputError, match="decoder_blocks must be 1 for att2in"):
        pretraining(db, model="att2in", recipe={"decoder_blocks": 2})


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ({}, ("greedy-with-penalty", True)),
        ({"repetition_penalty": False}, ("greedy", False)),
        ({"repetition_penalty": False, "baseline": "other-samples"}, ("other-samples", False)),
    ],
)
def test_one_setting_switches_the_penalty_in_training_and_in_decoding(db, recipe, expected):
    training = plan_search(db, SearchRequest(base="b", recipe=recipe), Settings()).subject
    assert (training.recipe.baseline, training.decoding.repetition_penalty) == expected


@pytest.mark.parametrize(
    ("asked", "device", "expected"),
    [("auto", None, "fp32"), ("auto", "NVIDIA H200", "bf16"), ("bf16", None, "bf16")],
)
def test_trials_inherit_no_bf16_that_a_cpu_chose_by_itself(db, asked, device, expected):
    base = assets.get(db, Base, "b").model_copy(update={"name": "rounded"})
    base.settings = replace(base.settings, precision=asked)
    base.summary = replace(base.summary, precision="bf16", device=device)
    assets.save(db, base)
    training = plan_search(db, SearchRequest(base="rounded"), Settings()).subject
    assert training.recipe.precision == expected


@pytest.mark.parametrize(("teaching", "like"), [(0, "plain"), (0.5, "small")])
def test_only_a_taught_base_gets_the_recipe_for_one(db, teaching, like):
    base = assets.get(db, Base, "b").model_copy(update={"name": "of small", "preset": "small"})
    base.settings = replace(base.settings, teaching=teaching)
    assets.save(db, base)
    recipe = plan_search(db, SearchRequest(base="of small"), Settings()).subject.recipe
    assert recipe == replace(PRESETS[like].recipe_for(base.settings), precision="fp32")
    assert recipe.smooth_rewards == bool(teaching)
