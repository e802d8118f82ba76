"""Deleting a search, base or dataset. The memo stays, and so do the user's own files.

Rows go before files, so a crash leaves nothing damaged: only files that `gc` frees.
"""

from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection

from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.workshops import workshop_of
from rewardtune.search_service.runners.external import ExternalTrainer
from rewardtune.search_service.schemas.assets import Asset, Base, Dataset
from rewardtune.search_service.schemas.searches import ACTIVE, Search
from rewardtune.search_service.schemas.upkeep import Deletion, Removable
from rewardtune.search_service.store import assets, deletions
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.store.dependents import dependents_of, tables_in_use
from rewardtune.search_service.upkeep.backup import between_backups
from rewardtune.search_service.upkeep.files import size_of, throw_away
from rewardtune.search_service.upkeep.garbage import content_folder, removable_models, total
from rewardtune.search_service.upkeep.refusals import (
    refuse_if_needed,
    refuse_if_under_way,
    title_of,
)


@dataclass
class _Effects:
    goes: list[str] = field(default_factory=list)
    stays: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    checkpoints: list[Removable] = field(default_factory=list)

    def remove(self, what: str, path: Path) -> None:
        if path.exists():
            self.goes.append(what)
            self.paths.append(path)

    def told(self, work: Search | Asset) -> Deletion:
        return Deletion(
            name=work.id if isinstance(work, Search) else work.name,
            title=title_of(work),
            goes=self.goes,
            stays=self.stays,
            bytes=sum(map(size_of, self.paths)),
            checkpoints=total(self.checkpoints),
        )


def foresee_deletion(home: Home, db: Connection, work: Search | Asset) -> Deletion:
    return _effects(home, db, work).told(work)


def delete(home: Home, database: Database, work: Search | Asset) -> Deletion:
    """The caller keeps work from starting meanwhile, and empties the trash afterwards."""
    with between_backups(home):
        with database.write() as db:
            effects = _effects(home, db, work)
            deletion = effects.told(work)
            if content := _content(home, work):
                deletions.give_up(db, str(content.relative_to(home.root)))
            if isinstance(work, Search):
                deletions.delete_search(db, work)
            else:
                assets.remove(db, work)
        for path in effects.paths:
            throw_away(home, path)
    return deletion


def _content(home: Home, work: Search | Asset) -> Path | None:
    """What is named by its content, and so may be another's too."""
    if isinstance(work, Asset):
        return content_folder(home, work)
    return home.table(work.plan.table_id) if work.plan.table_id else None


def _effects(home: Home, db: Connection, work: Search | Asset) -> _Effects:
    refuse_if_under_way(work)
    if isinstance(work, Search):
        return _of_a_search(home, db, work)
    refuse_if_needed(work, dependents_of(db, work), "Delete those first.")
    return _of_an_asset(home, db, work)


def _of_a_search(home: Home, db: Connection, search: Search) -> _Effects:
    plan, effects = search.plan, _Effects(goes=["its plan, its answer and its list of trials"])
    if search.cost.imported:
        effects.goes.append("the runs that were imported into it")
    if isinstance(plan.subject, ExternalTrainer) and not plan.subject.memo:
        effects.goes.append("every result that it was told, since it named no memo")
    else:
        effects.stays.append("its trials' scores, in the memo")
    if plan.training:
        effects.stays.append("the reports that its trials wrote")
        effects.checkpoints = list(
            removable_models(home, db, deletions.unshared_keys(db, search.id))
        )
    elif plan.table_id and plan.table_id not in tables_in_use(db, but_by=search.id):
        effects.remove("the copy of its table", home.table(plan.table_id))
    elif not (plan.table_id or plan.subject.is_external):
        effects.stays.append(f"all that your trainer wrote, in {home.models}")
    effects.remove("its log", home.log_of("search", search.id))
    return effects


def _of_an_asset(home: Home, db: Connection, asset: Asset) -> _Effects:
    kind, effects = assets.kind_of(type(asset)), _Effects(goes=["its name and its settings"])
    others = [each for each in assets.list_all(db, type(asset)) if each.name != asset.name]
    if folder := content_folder(home, asset):
        what = (
            "its model" if isinstance(asset, Base) else "its features and its copy of the reports"
        )
        if twin := next((each for each in others if content_folder(home, each) == folder), None):
            effects.stays.append(f"{what}, since the {title_of(twin)} has the same")
        elif maker := next((each for each in others if each.status in ACTIVE), None):
            effects.stays.append(
                f"{what} until `gc`, since the {title_of(maker)} may make the same"
            )
        else:
            effects.remove(what, folder)
        effects.stays.append("the scores and reports of trials on it, in the memo")
    workshop = workshop_of(db, home, asset)
    if all(each.status == "finished" or workshop_of(db, home, each) != workshop for each in others):
        effects.remove("what it would resume from", workshop)
    if isinstance(asset, Dataset):
        effects.remove("its lists of images and of studies left out", home.imported(asset.name))
        effects.stays.append(f"your own files, at {asset.path}")
    effects.remove("its log", home.log_of(kind, asset.name))
    return effects
