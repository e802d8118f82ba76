"""Importing: from an annotation file and its images to a dataset's folder."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from trainer.data.dataset import Dataset
from trainer.data.features import write_features
from trainer.data.sources import SPLITS, Study, read_studies
from trainer.data.studies import Index, StoredStudy
from trainer.data.text import build_vocabulary, tokenise
from trainer.evaluation import Tokens, corpus_metrics, measure_with_image_gain
from trainer.files import fingerprint
from trainer.results import ConstantReport, DatasetSummary, Evaluation, OnProgress, Progress, Split
from trainer.settings import DataSettings

# Per round: how many training reports take part, and on how many validation studies at most.
_CONSTANT_ROUNDS = ((2000, 32), (400, 150), (40, None))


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
    """The training report that scores best on validation, found in rounds of growing size."""
    validation = dataset.splits["val"]
    order = np.random.default_rng(0).permutation(len(validation))
    candidates = [report for report, _ in Counter(dataset.splits["train"].reports).most_common()]

    def repeated(report: str, studies: int) -> Tokens:
        return np.repeat(dataset.tokens([report]), studies, axis=0)

    def score(report: str, studies: Tokens) -> float:
        return sum(corpus_metrics(validation, repeated(report, len(studies)), studies).values())

    for number, (entrants, studies) in enumerate(_CONSTANT_ROUNDS):
        on_progress(Progress("constant report", number, len(_CONSTANT_ROUNDS)))
        scores = {report: score(report, order[:studies]) for report in candidates[:entrants]}
        candidates = sorted(scores, key=scores.__getitem__, reverse=True)

    def evaluation(split: Split) -> Evaluation:
        studies = dataset.splits[split]
        return measure_with_image_gain(studies, repeated(candidates[0], len(studies)))

    return ConstantReport(candidates[0], evaluation("val"), evaluation("test"))
