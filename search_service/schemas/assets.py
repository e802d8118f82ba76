"""Datasets, bases and the machine: what searches are made from and run on."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from rewardtune.search_service.document import Document
from rewardtune.search_service.schemas.fields import Body, Name, Overrides, PresetName
from rewardtune.search_service.schemas.searches import Status
from rewardtune.search_service.tracking.progress import Activity
from rewardtune.trainer.importing.report import ImportReport, Reason
from rewardtune.trainer.results import BaseSummary, ConstantReport, Evaluation, Retrieval, Split
from rewardtune.trainer.settings import DataSettings, PretrainSettings


class DatasetRequest(Body):
    name: Name
    path: Path
    """A folder, or an annotation, manifest, table or archive, on the server."""
    images: Path | None = None
    """The folder of images, if they are not where the layout keeps them."""
    reports: Path | None = None
    """MIMIC-CXR's report files, as a folder or a zip archive, if they are not in `path`."""
    features: Path | None = None
    """Features of your own in place of a backbone's: `.npz`, `.safetensors` or a folder."""
    preset: PresetName = "small"
    sections: Literal["both", "findings", "impression"] | None = None
    punctuation: Literal["keep", "strip"] | None = None
    min_word_count: int | None = None
    split_seed: int | None = None
    recipe: Overrides = Field(default_factory=dict)
    dry_run: bool = False
    """Read every report and image and give `report`, but extract no features and keep nothing."""


class Asset(Document):
    name: str
    status: Status = "queued"
    error: str | None = None
    preset: PresetName
    created_at: datetime
    seconds: float | None = None
    activity: Activity | None = None
    request_id: str | None = None
    """A hash of the request that made it and of its `Idempotency-Key`, if it had one."""


class Dataset(Asset):
    path: str
    images: str | None
    reports: str | None = None
    features: str | None = None
    backbone_location: str | None = None
    """Of a backbone from the server's setting `backbones`."""
    data_folders: tuple[Path, ...] | None = None
    """The only folders from which it may read. None stands for every path."""
    dry_run: bool = False
    settings: DataSettings
    content_id: str | None = None
    studies: dict[Split, int] | None = None
    vocabulary: int | None = None
    synthetic: bool = False
    constant_report: ConstantReport | None = None
    retrieval: Retrieval | None = None
    """A dataset of format 1 gets it when a search next finishes on it."""
    report: ImportReport | None = None
    """What it kept and left out."""


class LeftOutStudy(Document):
    study: str
    reason: Reason
    detail: str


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
