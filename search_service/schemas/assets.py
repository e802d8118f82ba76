"""Datasets, bases and the machine: what searches are made from and run on."""

from datetime import datetime

from search_service.schemas.requests import PresetName
from search_service.schemas.searches import Activity, Document, Status
from trainer.results import BaseSummary, ConstantReport, Evaluation, Split
from trainer.settings import DataSettings, PretrainSettings


class Asset(Document):
    name: str
    status: Status = "queued"
    error: str | None = None
    preset: PresetName
    created_at: datetime
    seconds: float | None = None
    activity: Activity | None = None


class Dataset(Asset):
    path: str
    images: str | None
    settings: DataSettings
    content_id: str | None = None
    studies: dict[Split, int] | None = None
    vocabulary: int | None = None
    synthetic: bool = False
    constant_report: ConstantReport | None = None


class Base(Asset):
    dataset: str
    settings: PretrainSettings
    summary: BaseSummary | None = None
    validation: Evaluation | None = None


class Resources(Document):
    cpus: float
    gpus: float | None
    """None until Ray has started."""
    cpus_in_use: float
    gpus_in_use: float


class Report(Document):
    study: str
    reference: str
    candidate: str
    images: list[str]
    """The routes of its X-rays."""


class TextScores(Document):
    corpus: dict[str, float]
    items: list[dict[str, float]]
    warnings: list[str]
