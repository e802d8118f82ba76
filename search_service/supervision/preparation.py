"""The process that imports one dataset or pretrains one base. It may be killed at any line."""

import os
import shutil
import sys
import time
import traceback
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from rewardtune.search_service.errors import describe_failure
from rewardtune.search_service.home import Home
from rewardtune.search_service.planning.datasets import source_of
from rewardtune.search_service.planning.workshops import workshop_of
from rewardtune.search_service.processes.child import when_parent_ends
from rewardtune.search_service.runners.evaluator import Evaluator
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.store import assets, memo
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.tracking.progress import ProgressWriter
from rewardtune.search_service.tracking.records import Record
from rewardtune.trainer.data.studies import INDEX_FILE
from rewardtune.trainer.importing.provenance import PROVENANCE_FILES, write_left_out
from rewardtune.trainer.importing.report import ImportReport, ImportSummary
from rewardtune.trainer.importing.screening import survey
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.results import BaseSummary, OnProgress, Progress
from rewardtune.trainer.storage.files import fingerprint, sync_folder


def _dry_run(home: Home, dataset: Dataset, on_progress: OnProgress) -> None:
    began = time.perf_counter()
    selection = survey(source_of(dataset), dataset.settings, on_progress)
    write_left_out(home.imported(dataset.name), selection.left_out)
    _describe(dataset, selection.report, time.perf_counter() - began)


def _import(home: Home, dataset: Dataset, workshop: Path, on_progress: OnProgress) -> None:
    from rewardtune.trainer.importing.build import build_dataset

    source, built = source_of(dataset), workshop / "built"

    def build(report: OnProgress) -> ImportSummary:
        return build_dataset(
            *(source.path, source.images, dataset.settings, built, report),
            reports=source.reports,
            features=source.features,
            backbone_location=dataset.backbone_location,
            allowed=source.allowed,
        )

    # A record answers for this request alone: before the next, the files may have changed.
    request, kind = workshop / fingerprint(dataset.created_at.isoformat()), Record[ImportSummary]
    record = kind.find(request) or kind.make(request, build, on_progress)
    summary = record.summary
    _move((built / name for name in PROVENANCE_FILES), home.imported(dataset.name))
    index_last = sorted(built.iterdir(), key=lambda file: file.name == INDEX_FILE)
    _move(index_last, home.dataset(summary.content_id))
    dataset.content_id, dataset.constant_report = summary.content_id, summary.constant_report
    dataset.retrieval = summary.retrieval
    _describe(dataset, summary.report, record.seconds)


def _describe(dataset: Dataset, report: ImportReport, seconds: float) -> None:
    dataset.report, dataset.studies, dataset.seconds = report, report.studies, seconds
    dataset.vocabulary, dataset.synthetic = report.vocabulary, report.synthetic


def _pretrain(
    home: Home,
    database: Database,
    base: Base,
    dataset_id: str,
    workshop: Path,
    on_progress: OnProgress,
) -> None:
    from rewardtune.trainer.training.pretrain import pretrain

    built, kind = workshop / "built", Record[BaseSummary]
    built.mkdir(parents=True, exist_ok=True)
    record = kind.find(workshop)
    # Its model may have moved out, and then been deleted with another base of the same content.
    if not (record and any(map(Path.exists, _places_of(home, built, record.summary)))):
        record = kind.make(
            workshop,
            lambda report: pretrain(home.dataset(dataset_id), base.settings, built, report),
            on_progress,
        )
    began, model = time.perf_counter(), record.summary.content_id
    _move(built.iterdir(), home.model(model))
    evaluator = Evaluator(home, dataset_id, PRESETS[base.preset].decoding)
    measurement = evaluator.measure(model, "val")
    with database.write() as db:
        memo.save_measurement(db, model, evaluator.method, "val", measurement)
    base.summary, base.validation = record.summary, measurement.evaluation
    base.seconds = record.seconds + time.perf_counter() - began


def _places_of(home: Home, built: Path, summary: BaseSummary) -> tuple[Path, Path]:
    checkpoint = home.checkpoint(summary.content_id)
    return built / checkpoint.name, checkpoint


def _move(files: Iterable[Path], folder: Path) -> None:
    """File by file, so it can be done again, and it mends a damaged copy of the same content."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in list(files):
        if file.exists() and not file.name.startswith("."):
            file.replace(folder / file.name)
    # The database names these files next.
    sync_folder(folder)
    sync_folder(folder.parent)


def main(root: str, kind: str, name: str) -> None:
    when_parent_ends(lambda: os._exit(1))
    home = Home(Path(root))
    database = Database(home.database)
    with database.read() as db:
        asset = assets.get(db, Dataset, name) if kind == "dataset" else assets.get(db, Base, name)
    on_progress = ProgressWriter(home.progress(kind, name))
    on_progress(Progress("loading", 0, 1))
    workshop = None
    with ExitStack() as held:
        try:
            if isinstance(asset, Base):
                with database.read() as db:
                    dataset_id = assets.get_finished(db, Dataset, asset.dataset).content_id
                    workshop = workshop_of(db, home, asset)
                assert dataset_id is not None
                held.enter_context(home.sole_use(workshop))
                _pretrain(home, database, asset, dataset_id, workshop, on_progress)
            elif asset.dry_run:
                _dry_run(home, asset, on_progress)
            else:
                with database.read() as db:
                    workshop = workshop_of(db, home, asset)
                held.enter_context(home.sole_use(workshop))
                _import(home, asset, workshop, on_progress)
            asset.status = "finished"
        except Exception as error:
            traceback.print_exc()
            asset.status, asset.error = "failed", describe_failure(error)
        with database.write() as db:
            assets.save(db, asset)
        if workshop and asset.status == "finished":
            # The record goes first. Left alone, it would answer for a model that was deleted.
            Record.path(workshop).unlink(missing_ok=True)
            shutil.rmtree(workshop)


if __name__ == "__main__":
    main(*sys.argv[1:])
