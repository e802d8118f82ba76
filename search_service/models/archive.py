"""A model as a zip archive of the folder that `rewardtune.Generator.load` reads."""

import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import IO

from sqlalchemy import Connection

from rewardtune.search_service.home import Home
from rewardtune.search_service.models.finding import caveats, find_model, scored_by
from rewardtune.search_service.runners.baselines import (
    Baseline,
    ConstantBaseline,
    RetrievalBaseline,
)
from rewardtune.search_service.schemas.assets import Dataset
from rewardtune.search_service.store import assets, memo
from rewardtune.trainer.results import ConstantReport, Retrieval, Split


def exported_files(db: Connection, home: Home, name: str) -> dict[str, Path | bytes]:
    """No report goes in. Even the constant report is some patient's, so only its scores do."""
    from rewardtune.trainer.generation.exported import export_files

    model = find_model(db, home, name)
    evaluator = scored_by(db, home, model)
    method = evaluator.method

    def scores(key: str) -> dict[str, object]:
        splits: dict[str, Split] = {"validation": "val", "test": "test"}
        found = {name: memo.find_measurement(db, key, method, s) for name, s in splits.items()}
        return {name: asdict(m.evaluation) for name, m in found.items() if m and m.evaluation}

    dataset = assets.get(db, Dataset, model.dataset)
    assert dataset.constant_report is not None

    def of_baseline(
        baseline: Baseline, imported: ConstantReport | Retrieval | None
    ) -> dict[str, object]:
        splits = ("validation", "test") if imported else ()
        return {name: asdict(getattr(imported, name)) for name in splits} | scores(baseline.key)

    constant = ConstantBaseline(evaluator, dataset.constant_report.text)
    as_pretrained = {}
    if model.kind == "base" and model.validation:
        as_pretrained["validation"] = asdict(model.validation)
    summary = memo.training_summary(db, model.key)
    origin = model.model_dump(mode="json", exclude={"decoding", "weights", "validation"})
    return export_files(
        home.dataset(model.dataset_id),
        home.checkpoint(model.key),
        model.decoding,
        origin=origin,
        weights={"weights": model.weights, "raw_weights": summary and summary.raw_weights},
        scores={
            "model": scores(model.key) or as_pretrained,
            "base": scores(model.base_id) or as_pretrained,
            "constant_report": of_baseline(constant, dataset.constant_report),
            "retrieval": of_baseline(RetrievalBaseline(evaluator), dataset.retrieval),
            "notes": caveats(model),
        },
    )


def write_archive(files: dict[str, Path | bytes], target: IO[bytes]) -> None:
    # Not compressed: parameters, which are nearly all of it, do not shrink.
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in files.items():
            if isinstance(content, Path):
                archive.write(content, name)
            else:
                archive.writestr(name, content)
