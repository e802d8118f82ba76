"""Which trainers named `train:main`, at version 1, share their trials."""

import shutil

import pytest

from rewardtune.search_service.errors import WorkFailedError
from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.plans import plan_search
from rewardtune.search_service.runners.own import OwnTrainer
from rewardtune.search_service.schemas.plans import Plan, training_runner
from rewardtune.search_service.schemas.requests import SearchRequest
from rewardtune.search_service.schemas.searches import Cost, Result
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store import searches
from rewardtune.search_service.store.database import Database
from rewardtune.trainer.storage.files import fingerprint
from tests.support.own_trainers import run_trial

CODE = "def main(weights, seed):\n    return {'score': 1}\nmain.version = 1\n"


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Stores a search of the trainer in a folder, and returns its runner."""
    home = Home.open(tmp_path / "home")
    database, settings = (
        Database(home.database),
        Settings(home=home.root, runners={"m": "train:main"}),
    )
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "train.py").write_text(CODE)

    def launch_from(folder):
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / folder))
        with database.write() as db:
            plan = plan_search(db, SearchRequest(runner="m"), settings)
            empty = Result(cost=Cost(grid_size=1), fewest_trials=1, most_trials=1)
            searches.create(db, None, plan, empty, [])
        return training_runner(home, plan)

    yield launch_from
    database.close()


def test_another_project_shares_nothing_even_if_it_is_a_copy(launch, tmp_path):
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    first, second = launch("a"), launch("b")
    assert first.id != second.id
    with pytest.raises(WorkFailedError, match="began with another project"):
        run_trial(first)
    assert launch("a").id == first.id


def test_a_project_keeps_its_trials_through_edits_and_moves(launch, tmp_path):
    first = launch("a")
    (tmp_path / "a" / "train.py").write_text(CODE + "# A comment.\n")
    edited = launch("a")
    (tmp_path / "a").rename(tmp_path / "moved")
    assert launch("moved").id == edited.id == first.id
    assert run_trial(edited).score == 1
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "train.py").write_text(CODE)
    assert launch("a").id != first.id


def test_a_search_of_format_1_keeps_its_keys_and_goes_on(launch):
    home = launch("a").home
    stored = OwnTrainer(name="m", target="train:main", version="1", rewards=[], scale_free=False)
    runner = training_runner(home, Plan(strategy="grid", space={}, subject=stored))
    assert runner.id == fingerprint({"callable": "train:main", "version": "1"})
    assert run_trial(runner).score == 1
