"""What deleting and renaming remove and keep, in a home folder of the first release."""

from contextlib import closing
from unittest import mock

import pytest

from rewardtune.search_service import coordinator
from rewardtune.search_service.errors import ConflictError, NotFoundError
from rewardtune.search_service.runners.own import OwnTrainer
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.requests import SearchRequest
from rewardtune.search_service.schemas.searches import Result
from rewardtune.search_service.service import Service
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.store import assets, history, memo, searches
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.store.own_trainers import own_trainers
from rewardtune.search_service.supervision.work import Work
from rewardtune.search_service.upkeep import deletion, renaming
from tests.support.releases import Release


class Keeper:
    def __init__(self, release, service, database):
        self.release, self.service, self.database = release, service, database
        self.home = service.home

    def work(self, kind, name):
        return Work(kind, self.release.ids.get(name, name) if kind == "search" else name)

    def delete(self, kind, name):
        return self.service.coordinator.delete(self.work(kind, name))

    def rename(self, kind, name, new):
        self.service.coordinator.rename(self.work(kind, name), new)

    def halt(self):
        self.service.coordinator.cancel(self.work("search", "interrupted"))

    def delete_searches(self):
        self.halt()
        for name in self.release.ids:
            self.delete("search", name)

    def copy(self, model, original, name, **changes):
        with self.database.write() as db:
            asset = assets.get(db, model, original)
            assets.save(db, asset.model_copy(update={"name": name, **changes}))

    def copy_search(self, name, **changes):
        with self.database.write() as db:
            like = searches.get(db, self.release.ids[name])
            result = Result(**dict(like))
            new = searches.create(db, None, like.plan.model_copy(update=changes), result, [])
            history.save_trials(db, new, list(history.each_trial(db, like.id)), 1)
            searches.halt(db, new, "cancelled")
        return new

    def gc(self):
        return self.service.collect_garbage([i.id for i in self.service.find_garbage().items])

    def files(self):
        tops = ("datasets", "imports", "models", "tables", "unfinished", "scratch")
        found = (file for top in tops for file in (self.home.root / top).rglob("*"))
        return {file: file.stat().st_size for file in found if file.is_file()}

    def in_folder(self, top):
        return [file for file in self.files() if file.is_relative_to(self.home.root / top)]


@pytest.fixture
def keeper(tmp_path):
    release = Release("0.1.0", tmp_path)
    with (
        closing(Service(Settings(home=release.home), "command")) as service,
        closing(Database(service.home.database)) as database,
    ):
        yield Keeper(release, service, database)


def test_what_is_under_way_or_needed_is_refused_by_name(keeper):
    before = keeper.files()
    with pytest.raises(ConflictError, match=r"search 'interrupted' \(ee2e165dc2\) is queued"):
        keeper.delete("search", "interrupted")
    with pytest.raises(ConflictError, match=r"needed by .*'trained'.*'blended'.*'interrupted'"):
        keeper.delete("base", "tiny")
    with pytest.raises(ConflictError, match="needed by the base 'tiny', the search"):
        keeper.delete("dataset", "phantoms")
    with pytest.raises(ConflictError, match=r"needed by the search 'interrupted' \(\w+\)\. Rename"):
        keeper.rename("dataset", "phantoms", "other")
    assert keeper.files() == before


def test_deleting_everything_frees_what_it_says_and_keeps_the_memo(keeper):
    with keeper.database.read() as db:
        trials = memo.finished_by_key(db)
    keeper.halt()
    everything = [("search", name) for name in keeper.release.ids]
    for kind, name in (*everything, ("base", "tiny"), ("dataset", "phantoms")):
        before = sum(keeper.files().values())
        foreseen = keeper.service.foresee_deletion(keeper.work(kind, name))
        assert keeper.delete(kind, name) == foreseen
        assert before - sum(keeper.files().values()) == foreseen.bytes
    assert set(keeper.files()) == set(keeper.in_folder("models"))
    assert not keeper.home.model(
        keeper.release.printed["bases"][0]["summary"]["content_id"]
    ).exists()
    with keeper.database.read() as db:
        assert memo.finished_by_key(db) == trials
    keeper.gc()
    assert not list(keeper.home.models.glob("*/*.safetensors"))


def test_what_another_search_shares_stays(keeper):
    checkpoints = keeper.service.foresee_deletion(keeper.work("search", "trained")).checkpoints
    assert len(checkpoints.items) == 3
    twins = [keeper.copy_search(name) for name in ("trained", "table")]
    assert keeper.delete("search", "trained").checkpoints.items == []
    assert keeper.delete("search", "table").bytes == 0
    keeper.gc()
    assert keeper.home.checkpoint(keeper.release.printed["trials"]["trained"][0]["key"]).exists()
    assert keeper.in_folder("tables")
    keeper.delete("search", twins[1])
    assert not keeper.in_folder("tables")


def test_a_users_trainer_keeps_its_files_and_its_project(keeper):
    written = keeper.home.checkpoint(keeper.release.printed["trials"]["own"][0]["key"])
    written.write_text("It cannot be trained again.")
    known = keeper.release.printed["show"]["own"]["plan"]["runner"]
    trainer = OwnTrainer.model_validate(known | {"project": "p", "file": "/a.py", "source": "s"})
    for search in (keeper.copy_search("own", subject=trainer), "own"):
        keeper.delete("search", search)
    keeper.gc()
    assert written.exists()
    with keeper.database.read() as db:
        assert [each.project for each in own_trainers(db)] == ["p"]


def test_no_revision_is_given_twice(keeper):
    keeper.halt()
    with keeper.database.read() as db:
        latest = searches.get(db, keeper.release.ids["interrupted"]).revision
    keeper.delete_searches()
    with keeper.database.read() as db:
        assert searches.next_revision(db) > latest


@pytest.mark.parametrize(("model", "name"), [(Base, "tiny"), (Dataset, "phantoms")])
def test_content_stays_while_another_name_has_it_or_may_make_it(keeper, model, name):
    kind = assets.kind_of(model)
    keeper.delete_searches()
    if model is Dataset:
        keeper.delete("base", "tiny")
    keeper.copy(model, name, "twin")
    keeper.copy(model, name, "under way", status="running", summary=None, content_id=None)
    keeper.gc()
    content = {*keeper.in_folder("models"), *keeper.in_folder("datasets")}
    assert f"{kind} 'twin' has the same" in keeper.delete(kind, name).stays[0]
    keeper.gc()
    assert "'under way' may make the same" in keeper.delete(kind, "twin").stays[0]
    keeper.gc()
    assert content <= set(keeper.files())
    keeper.service.coordinator.cancel(Work(kind, "under way"))
    assert [item.kind for item in keeper.gc().items] == ["deleted"]
    assert not content <= set(keeper.files())


def test_gc_frees_what_a_crash_left_unless_it_was_made_again(keeper):
    keeper.delete_searches()
    keeper.delete("base", "tiny")
    keeper.gc()
    with (
        mock.patch.object(deletion, "throw_away", side_effect=SystemExit),
        pytest.raises(SystemExit),
    ):
        keeper.delete("dataset", "phantoms")
    listed = keeper.service.find_garbage().items
    assert {item.kind for item in listed} == {"deleted", "import"}
    with keeper.database.write() as db:
        assets.save(db, Dataset.model_validate(keeper.release.printed["datasets"][0]))
    assert keeper.service.collect_garbage([item.id for item in listed]).items == []


def test_a_link_to_a_users_folder_is_removed_and_not_followed(keeper, tmp_path):
    keeper.delete_searches()
    keeper.delete("base", "tiny")
    [folder] = (keeper.home.root / "datasets").iterdir()
    folder.symlink_to(moved := folder.rename(tmp_path / "larger disk"))
    keeper.delete("dataset", "phantoms")
    assert not folder.is_symlink()
    assert (moved / "features.npy").exists()


def test_renaming_changes_only_the_names_in_what_was_stored(keeper):
    def shown():
        with keeper.service.read() as reader:
            found = [*map(reader.search, keeper.release.ids.values()), *reader.assets(Base)]
        return "".join(each.model_dump_json(exclude={"revision"}) for each in found)

    keeper.halt()
    before, study = shown(), next(keeper.release.x_rays.iterdir()).name
    keeper.rename("base", "tiny", "a #1?")
    keeper.rename("dataset", "phantoms", "drawn é")
    assert shown() == before.replace('"tiny"', '"a #1?"').replace('"phantoms"', '"drawn é"')
    keeper.gc()
    with keeper.service.read() as reader:
        assert reader.images("drawn é", study)
    assert list(keeper.home.imports.iterdir()) == [keeper.home.imported("drawn é")]


def test_a_renaming_that_fails_halfway_changes_nothing(keeper):
    keeper.halt()
    full = OSError(28, "No space left on device")
    with (
        mock.patch.object(renaming.shutil, "copyfile", side_effect=full),
        pytest.raises(ConflictError, match="No space left"),
    ):
        keeper.rename("dataset", "phantoms", "other")
    keeper.gc()
    with keeper.service.read() as reader:
        assert reader.search(keeper.release.ids["trained"]).plan.training.dataset == "phantoms"
        assert reader.images("phantoms", next(keeper.release.x_rays.iterdir()).name)


def test_a_name_that_is_taken_is_refused(keeper):
    keeper.halt()
    keeper.copy(Base, "tiny", "cancelled", status="cancelled")
    taken = [
        ("search", "own", "table"),
        ("search", "own", "f42d254474"),
        ("base", "tiny", "cancelled"),
    ]
    for kind, name, new in taken:
        with pytest.raises(ConflictError, match=r"^name: .*already"):
            keeper.rename(kind, name, new)


def test_a_launch_whose_base_goes_while_it_is_planned_is_refused(keeper):
    keeper.delete_searches()
    deleting = mock.Mock(side_effect=lambda *_: keeper.delete("base", "tiny"))
    with (
        mock.patch.object(coordinator.Coordinator, "_refuse_if_too_large", deleting),
        pytest.raises(NotFoundError, match="no base named 'tiny'"),
    ):
        keeper.service.coordinator.launch(SearchRequest(base="tiny"))
    with keeper.database.read() as db:
        assert searches.active(db) == []


def test_nothing_goes_from_under_a_backup(keeper):
    with closing(keeper.service.archive()), pytest.raises(ConflictError, match="backup"):
        keeper.delete("search", "table")
    keeper.delete("search", "table")
