"""Importing: from an annotation file and its images to a dataset's folder."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from trainer.data.dataset import Dataset
from trainer.data.features import write_features
from trainer.data.sources import SPLITS, Study, read_studies
from trainer.data.studies import Index, StoredStudy
from trainer.data.text import build_vocabulary, tokenise
from trainer.evaluation import measure
from trainer.files import fingerprint
from trainer.results import ConstantReport, DatasetSummary, Evaluation, OnProgress, Progress, Split
from trainer.settings import DataSettings

_CONSTANT_CANDIDATES = 300


def build_dataset(
    path: Path, images: Path | None, settings: DataSettings, folder: Path, on_progress: OnProgress
) -> DatasetSummary:
    """Fill the empty `folder`, which may be moved afterwards."""
    studies = read_studies(path, images)
    stored = [
        StoredStudy(
            study.id,
            study.split,
            " ".join(tokenise(study.report, settings.punctuation)),
            [str(image) for image in study.images],
        )
        for study in studies
    ]
    training_reports = [study.report for study in stored if study.split == "train"]
    vocabulary = build_vocabulary(training_reports, settings.min_word_count)

    folder.mkdir(parents=True, exist_ok=True)
    views = [study.images for study in studies]
    write_features(views, len(training_reports), settings, folder, on_progress)
    index = Index(_content_id(studies, stored, settings), settings, vocabulary, stored)
    index.save(folder)

    dataset = Dataset(folder, index)
    return DatasetSummary(
        content_id=index.content_id,
        studies={split: len(dataset.splits[split]) for split in SPLITS},
        vocabulary=len(vocabulary),
        synthetic=any(study.synthetic for study in studies),
        constant_report=_best_constant_report(dataset, on_progress),
    )


def _content_id(
    studies: Sequence[Study], stored: Sequence[StoredStudy], settings: DataSettings
) -> str:
    content = [
        (
            study.id,
            study.split,
            study.synthetic,
            tokenised.report,
            [hashlib.sha256(image.read_bytes()).hexdigest() for image in study.images],
        )
        for study, tokenised in zip(studies, stored, strict=True)
    ]
    return fingerprint([asdict(settings), content])


def _best_constant_report(dataset: Dataset, on_progress: OnProgress) -> ConstantReport:
    """Of the commonest training reports, the one that scores best on validation."""

    def give_to_all(report: str, split: Split) -> Evaluation:
        studies = dataset.splits[split]
        return measure(studies, np.repeat(dataset.tokens([report]), len(studies), axis=0))

    candidates = Counter(dataset.splits["train"].reports).most_common(_CONSTANT_CANDIDATES)
    scores = {}
    for report, _ in candidates:
        scores[report] = give_to_all(report, "val").score
        on_progress(Progress("constant report", len(scores), len(candidates)))
    best = max(scores, key=scores.__getitem__)
    validation, test = (replace(give_to_all(best, s), image_gain=0.0) for s in SPLITS[1:])
    return ConstantReport(best, validation, test)
