"""The process that imports one dataset or pretrains one base."""

import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

from search_service.errors import describe_failure
from search_service.execution.child import when_parent_ends
from search_service.home import Home
from search_service.progress import ProgressWriter
from search_service.runners.evaluator import Evaluator
from search_service.schemas.assets import Base, Dataset
from search_service.store import assets, memo
from search_service.store.database import Database
from trainer.results import OnProgress, Progress
from trainer.settings import PRESETS


def _import(home: Home, dataset: Dataset, folder: Path, on_progress: OnProgress) -> None:
    from trainer.data.build import build_dataset

    images = Path(dataset.images) if dataset.images else None
    summary = build_dataset(Path(dataset.path), images, dataset.settings, folder, on_progress)
    _keep(folder, home.dataset(summary.content_id))
    dataset.content_id, dataset.studies = summary.content_id, summary.studies
    dataset.vocabulary, dataset.synthetic = summary.vocabulary, summary.synthetic
    dataset.constant_report = summary.constant_report


def _pretrain(
    home: Home, database: Database, base: Base, folder: Path, on_progress: OnProgress
) -> None:
    from trainer.pretrain import pretrain

    with database.read() as db:
        dataset_id = assets.get(db, Dataset, base.dataset).content_id
    assert dataset_id is not None
    base.summary = pretrain(home.dataset(dataset_id), base.settings, folder, on_progress)
    _keep(folder, home.model(base.summary.content_id))
    evaluator = Evaluator(home, dataset_id, PRESETS[base.preset].decoding)
    measurement = evaluator.measure(base.summary.content_id, "val")
    base.validation = measurement.evaluation
    with database.write() as db:
        memo.save_measurement(db, base.summary.content_id, evaluator.method, "val", measurement)


def _keep(built: Path, target: Path) -> None:
    """The target is named by its content, so one that is already there will do."""
    target.parent.mkdir(exist_ok=True)
    try:
        built.rename(target)
    except OSError:
        if not target.is_dir():
            raise


def main(root: str, kind: str, name: str) -> None:
    when_parent_ends(lambda: os._exit(1))
    home, began = Home(Path(root)), time.perf_counter()
    database = Database(home.database)
    with database.read() as db:
        asset = assets.get(db, Dataset, name) if kind == "dataset" else assets.get(db, Base, name)
    on_progress = ProgressWriter(home.progress(kind, name))
    on_progress(Progress("loading", 0, 1))
    try:
        with tempfile.TemporaryDirectory(dir=home.scratch) as folder:
            if isinstance(asset, Dataset):
                _import(home, asset, Path(folder), on_progress)
            else:
                _pretrain(home, database, asset, Path(folder), on_progress)
        asset.status, asset.seconds = "finished", time.perf_counter() - began
    except Exception as error:
        traceback.print_exc()
        asset.status, asset.error = "failed", describe_failure(error)
    with database.write() as db:
        assets.save(db, asset)


if __name__ == "__main__":
    main(*sys.argv[1:])
