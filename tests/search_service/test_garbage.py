"""Which logs and lists of imports `gc` frees."""

from contextlib import closing

import pytest

from rewardtune.search_service.home import Home
from rewardtune.search_service.schemas.assets import Dataset
from rewardtune.search_service.store import assets, searches
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.upkeep.garbage import collect_garbage, find_garbage
from tests.support.releases import Release


@pytest.fixture
def release(tmp_path):
    return Release("0.1.0", tmp_path)


@pytest.fixture
def home(release):
    return Home(release.home)


@pytest.fixture
def database(home):
    with closing(Database(home.database)) as database:
        yield database


def write(file, size=10):
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(bytes(size))


def collect(home, database):
    return collect_garbage(home, database, [item.id for item in find_garbage(home, database).items])


def test_gc_frees_the_logs_of_ended_work_and_empties_long_ones(release, home, database):
    own_trial = f"trial-{release.printed['trials']['own'][0]['key']}"
    running, ended = (f"search-{release.ids[name]}" for name in ("interrupted", "trained"))
    for name in (own_trial, running, ended, "dataset-a", "driver"):
        write(home.log(name))
    write(home.events)
    write(home.log("ray"), 10**6)
    listed = [item.id for item in find_garbage(home, database).items]

    def left():
        return {log.stem: log.stat().st_size for log in home.events.parent.iterdir()}

    with database.write() as db:
        searches.start(db, release.ids["own"])
    with home.log("ray").open("ab") as in_use:
        collect_garbage(home, database, listed)
        in_use.write(b"later")
    assert left() == {own_trial: 10, running: 10, "driver": 10, "events": 10, "ray": 5}
    with database.write() as db:
        searches.halt(db, release.ids["own"], "cancelled")
    assert collect(home, database).bytes == 10
    assert own_trial not in left()


def test_gc_frees_the_lists_of_imports_that_made_no_dataset(home, database):
    others = {
        "dry": {"dry_run": True},
        "failed": {"status": "failed"},
        "under way": {"status": "running", "dry_run": True},
    }
    with database.write() as db:
        finished = assets.get(db, Dataset, "phantoms")
        for name, changes in others.items():
            assets.save(db, finished.model_copy(update={"name": name, **changes}))
            write(home.imported(name) / "left_out.jsonl")
    write(home.log("dataset-a"))
    collect(home, database)
    kept = set((home.root / "imports").iterdir())
    assert kept == {home.imported("phantoms"), home.imported("under way")}
    assert home.log("dataset-a").exists()
