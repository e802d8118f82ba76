"""A plan's subject, and when two plans give the same scores."""

from dataclasses import replace

import pytest

from benchmarks.driver import TRAINING
from rewardtune.search_service.runners.own import OwnTrainer
from rewardtune.search_service.runners.table import RecordedTable
from rewardtune.search_service.runners.versions import Versions
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.trainer.settings import Recipe

OWN = OwnTrainer(name="own", target="m:f", version="1", rewards=["a"], scale_free=False)
TABLE = RecordedTable(id="t")


def plan(subject, **changes):
    return Plan(strategy="grid", space={"a": [1, 2]}, subject=subject.model_copy(update=changes))


@pytest.mark.parametrize(
    ("subject", "field"), [(TRAINING, "training"), (OWN, "runner"), (TABLE, "table_id")]
)
def test_a_subject_is_written_and_read_under_its_name_of_format_1_too(subject, field):
    written = plan(subject).model_dump(mode="json")
    assert [name for name in ("training", "runner", "table_id") if written[name]] == [field]
    assert Plan(**written) == plan(subject)
    del written["subject"]
    assert Plan(**written) == plan(subject)


@pytest.mark.parametrize(
    ("subject", "changes", "difference"),
    [
        (TRAINING, {"base": "renamed"}, None),
        (TRAINING, {"versions": Versions.installed(blend=True)}, None),
        (TRAINING, {"base_id": "other"}, "base or table"),
        (TRAINING, {"recipe": replace(TRAINING.recipe, steps=7)}, "recipe"),
        (TRAINING, {"versions": replace(TRAINING.versions, evaluation=0)}, "evaluation version"),
        (OWN, {"name": "renamed", "source": "edited"}, None),
        (OWN, {"project": "another"}, "runner"),
        (TABLE, {"id": "other"}, "base or table"),
    ],
)
def test_plans_differ_by_what_sets_their_scores(subject, changes, difference):
    first, second = plan(subject), plan(subject, **changes)
    assert first.scores_otherwise(second) == second.scores_otherwise(first) == difference


def test_a_recipe_counts_as_it_does_in_the_memo(monkeypatch):
    monkeypatch.setattr(Recipe, "identity", {"the same": True})
    longer = plan(TRAINING, recipe=replace(TRAINING.recipe, steps=7))
    assert plan(TRAINING).scores_otherwise(longer) is None
