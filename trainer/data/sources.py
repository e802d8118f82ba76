"""Reading studies in R2Gen's layout: an annotation file beside a folder of images."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from trainer.data.text import tokenise
from trainer.errors import InputError
from trainer.results import Split

SPLITS: tuple[Split, ...] = get_args(Split)
ANNOTATION_FILE = "annotation.json"
IMAGE_FOLDER = "images"


@dataclass(frozen=True)
class Study:
    id: str
    split: Split
    report: str
    images: tuple[Path, ...]
    synthetic: bool = False


def read_studies(path: Path, images: Path | None = None) -> list[Study]:
    """Read a folder or an annotation file, split by split, and check that every image is there."""
    file = path / ANNOTATION_FILE if path.is_dir() else path
    annotation = _read_annotation(file)
    images = (images or file.parent / IMAGE_FOLDER).resolve()
    if not images.is_dir():
        raise InputError(f"there is no folder of images at {images}")

    synthetic = annotation.get("synthetic") is True
    studies = []
    for split in SPLITS:
        entries = annotation.get(split)
        # CIDEr, the image gain and the constant report all compare studies with one another.
        if not isinstance(entries, list) or len(entries) < 2:
            raise InputError(
                f'{file}: "{split}" must be a list of at least two studies '
                f"(the file's keys are {list(annotation)[:8]})"
            )
        for number, entry in enumerate(entries, start=1):
            try:
                studies.append(_read_study(entry, split, images, synthetic))
            except InputError as error:
                raise InputError(f'{file}: study {number} of "{split}": {error}') from None

    study_id, count = Counter(study.id for study in studies).most_common(1)[0]
    if count > 1:
        splits = ", ".join(study.split for study in studies if study.id == study_id)
        raise InputError(f"{file}: the id {study_id!r} occurs {count} times (in {splits})")
    return studies


def _read_annotation(file: Path) -> dict[str, object]:
    try:
        annotation = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{file} is not valid JSON: {error}") from None
    if not isinstance(annotation, dict):
        raise InputError(f'{file} must hold an object with the keys "train", "val" and "test"')
    return annotation


def _read_study(entry: object, split: Split, images: Path, synthetic: bool) -> Study:
    if not isinstance(entry, dict):
        raise InputError('it must be an object with "id", "report" and "image_path"')
    study_id, report, names = entry.get("id"), entry.get("report"), entry.get("image_path")
    if type(study_id) not in (str, int) or study_id == "":
        raise InputError('"id" must be text or a whole number')
    if not isinstance(report, str) or not tokenise(report, "strip"):
        raise InputError('"report" must be text with at least one word')
    if entry.get("split", split) != split:
        raise InputError(f'its own "split" says {entry["split"]!r}')
    if isinstance(names, str):
        names = [names]
    if not isinstance(names, list) or not names or not all(isinstance(n, str) for n in names):
        raise InputError('"image_path" must be a list of one or more file names')
    paths = tuple(images / name.replace("\\", "/") for name in names)
    for image in paths:
        if not image.is_file():
            raise InputError(f"there is no image at {image}")
    return Study(str(study_id), split, report, paths, synthetic)
