"""Importing: from a source in any known layout to a dataset's folder."""

import hashlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from rewardtune.trainer.data.dataset import Dataset
from rewardtune.trainer.data.own_backbone import identify
from rewardtune.trainer.data.studies import FEATURES_FILE, Index, StoredStudy
from rewardtune.trainer.evaluation.measuring import Tokens, corpus_metrics, measure_with_image_gain
from rewardtune.trainer.evaluation.retrieval import retrieve
from rewardtune.trainer.importing.extraction import Extraction
from rewardtune.trainer.importing.listing import Source
from rewardtune.trainer.importing.provenance import write_images, write_left_out
from rewardtune.trainer.importing.report import ImportSummary
from rewardtune.trainer.importing.screening import Candidates, Selection
from rewardtune.trainer.reader.storage import reader_of
from rewardtune.trainer.results import (
    ConstantReport,
    Evaluation,
    OnProgress,
    Progress,
    Retrieval,
    Split,
)
from rewardtune.trainer.settings import GIVEN_FEATURES, DataSettings
from rewardtune.trainer.storage.allowed_paths import ANYWHERE, AllowedPaths
from rewardtune.trainer.storage.files import fingerprint

# Per round: how many training reports take part, and on how many validation studies at most.
_CONSTANT_ROUNDS = ((2000, 32), (400, 150), (40, 2500))


def build_dataset(
    path: Path,
    images: Path | None,
    settings: DataSettings,
    folder: Path,
    on_progress: OnProgress,
    *,
    reports: Path | None = None,
    features: Path | None = None,
    backbone_location: str | None = None,
    allowed: AllowedPaths = ANYWHERE,
) -> ImportSummary:
    """Fill `folder`, which may be moved afterwards. An interrupted import there goes on.

    `features` take the place of a backbone's. `backbone_location` is where the model lies that
    `settings.backbone` names, if it is not built in.
    """
    if features:
        settings = replace(settings, backbone=GIVEN_FEATURES)
    own = identify(backbone_location) if backbone_location else None
    source = Source(path.absolute(), images and images.absolute(), reports, allowed, features, own)
    candidates = Candidates(source, settings, on_progress)
    extraction = Extraction(candidates, folder, on_progress)
    outcomes = extraction.extract()
    selection = candidates.select(outcomes)
    extraction.assemble(outcomes, selection.kept)

    stored = [StoredStudy(each.study.id, each.split, each.study.report) for each in selection.kept]
    content_id = _content_id(selection, settings)
    if own:
        content_id = fingerprint([content_id, own.digest])
    if features:
        with (folder / FEATURES_FILE).open("rb") as file:
            content_id = fingerprint([content_id, hashlib.file_digest(file, "sha256").hexdigest()])
    drafts = any(each.seen.is_drafted for each in selection.kept)
    index = Index(content_id, settings, selection.vocabulary, stored, own, drafts)
    dataset = Dataset(folder, index)
    constant_report = _best_constant_report(dataset, on_progress)
    reader = reader_of(dataset, on_progress)
    retrieval = Retrieval(
        *(
            measure_with_image_gain(studies, retrieve(reader, studies))
            for studies in (dataset.splits["val"], dataset.splits["test"])
        )
    )
    # Held-out studies first, since theirs are the images that people look up.
    write_images(folder, ((each.study.id, each.paths) for each in reversed(selection.kept)))
    write_left_out(folder, selection.left_out)
    index.save(folder)
    extraction.finish()
    report = selection.report
    return ImportSummary(
        content_id=index.content_id,
        studies=report.studies,
        vocabulary=report.vocabulary,
        synthetic=report.synthetic,
        constant_report=constant_report,
        retrieval=retrieval,
        report=report,
    )


def _content_id(selection: Selection, settings: DataSettings) -> str:
    """By the words, and the very pixels that the backbone saw, wherever those came from."""
    content = hashlib.sha256()
    for each in selection.kept:
        study = each.study.id, each.split, each.study.report, each.seen.digests
        content.update(fingerprint(study).encode())
    return fingerprint([asdict(settings), selection.report.synthetic, content.hexdigest()])


def _best_constant_report(dataset: Dataset, on_progress: OnProgress) -> ConstantReport:
    """The training report that scores best on validation, found in rounds of growing size."""
    validation = dataset.splits["val"]
    order = np.random.default_rng(0).permutation(len(validation))
    candidates = [report for report, _ in Counter(dataset.splits["train"].reports).most_common()]
    _ = validation.scorer  # Built once, before the threads want it.

    def repeated(report: str, studies: int) -> Tokens:
        return np.repeat(dataset.tokens([report]), studies, axis=0)

    def score(report: str, studies: Tokens) -> float:
        return sum(corpus_metrics(validation, repeated(report, len(studies)), studies).values())

    for number, (entrants, studies) in enumerate(_CONSTANT_ROUNDS):
        on_progress(Progress("constant report", number, len(_CONSTANT_ROUNDS)))
        entered = candidates[:entrants]
        # METEOR's work grows with the square of a report's length, but it releases the GIL.
        with ThreadPoolExecutor() as threads:
            found = threads.map(partial(score, studies=order[:studies]), entered)
            scores = dict(zip(entered, found, strict=True))
        candidates = sorted(scores, key=scores.__getitem__, reverse=True)

    def evaluation(split: Split) -> Evaluation:
        studies = dataset.splits[split]
        return measure_with_image_gain(studies, repeated(candidates[0], len(studies)))

    return ConstantReport(candidates[0], evaluation("val"), evaluation("test"))
