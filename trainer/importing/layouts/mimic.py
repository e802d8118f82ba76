"""MIMIC-CXR-JPG: tables of images, a tree of images, and a tree or an archive of reports."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from rewardtune.trainer.data.images import View, view_named
from rewardtune.trainer.data.views import ListedImage
from rewardtune.trainer.errors import InputError, why_unreadable
from rewardtune.trainer.importing.listing import (
    Listing,
    Source,
    Study,
    required_number,
    required_split,
)
from rewardtune.trainer.importing.report import LeftOut
from rewardtune.trainer.importing.sections import Sections, from_headers
from rewardtune.trainer.importing.tables import open_columns
from rewardtune.trainer.results import OnProgress, Progress, Split
from rewardtune.trainer.storage.allowed_paths import PathNotAllowedError

TABLE_NAME = re.compile(r"mimic-cxr.*-(metadata|split)\.csv(\.gz)?", re.IGNORECASE)

_IDS = ("subject_id", "study_id", "dicom_id")
_MAX_REPORT_BYTES = 2**20

_Key = tuple[str, str]
"""A patient and a study."""


def read_mimic(
    source: Source, folder: Path, sections: Sections, on_progress: OnProgress
) -> Listing:
    tables = {
        match[1].lower(): source.allowed.admit(file)
        for file in source.entries(folder)
        if (match := TABLE_NAME.fullmatch(file.name))
    }
    views: dict[_Key, dict[str, View | None]] = {}
    splits: dict[_Key, Split] = {}
    if "metadata" in tables:
        with open_columns(tables["metadata"], *_IDS, "ViewPosition") as rows:
            for line, (patient, study, image, position) in rows:
                views.setdefault(_key(patient, study, line), {})[image] = view_named(position)
    if "split" in tables:
        with open_columns(tables["split"], *_IDS, "split") as rows:
            for line, (patient, study, image, name) in rows:
                key, split = _key(patient, study, line), required_split(name, f"line {line}")
                views.setdefault(key, {}).setdefault(image, None)
                if splits.setdefault(key, split) != split:
                    raise InputError(f"line {line}: the patient {patient!r} is in two splits")

    place = source.best_placement(
        (
            partial(_with_suffix, (source.images or folder) / inside, suffix)
            for inside in ("files", ".")
            for suffix in (".jpg", ".png", ".dcm")
        ),
        [f"{_stem(key)}/{next(iter(images))}" for key, images in views.items()],
    )
    listing = Listing()
    with _reports(source, folder, [_stem(key) for key in views]) as read_report:
        for number, key in enumerate(sorted(views)):
            on_progress(Progress("reports", number, len(views)))
            patient, study = key
            try:
                if splits and key not in splits:
                    listing.left_out.append(LeftOut(study, "no split", "not in the split table"))
                    continue
                report = from_headers(read_report(_stem(key)).decode("utf-8-sig"), sections)
            except PathNotAllowedError:
                raise
            except (FileNotFoundError, KeyError):
                listing.left_out.append(LeftOut(study, "missing report", f"{_stem(key)}.txt"))
            except (OSError, ValueError, zipfile.BadZipFile, zlib.error) as error:
                detail = f"{_stem(key)}.txt: {error}"
                listing.left_out.append(LeftOut(study, "unreadable report", detail))
            else:
                images = tuple(
                    ListedImage(place(f"{_stem(key)}/{name}"), view)
                    for name, view in sorted(views[key].items())
                )
                listing.studies.append(Study(study, report, images, patient, splits.get(key)))
    return listing


def _key(patient: str, study: str, line: int) -> _Key:
    return required_number("subject_id", patient, line), required_number("study_id", study, line)


def _stem(key: _Key) -> str:
    patient, study = key
    return f"p{patient[:2]}/p{patient}/s{study}"


def _with_suffix(folder: Path, suffix: str, stem: str) -> Path:
    return folder / f"{stem}{suffix}"


@contextmanager
def _reports(
    source: Source, folder: Path, stems: Sequence[str]
) -> Iterator[Callable[[str], bytes]]:
    """Yields the reader of a study's report, from the tree or else the archive that has them."""
    nearby = [folder, *(e for e in source.entries(folder) if "report" in e.name.lower())]
    places = [source.reports] if source.reports else nearby
    trees = [place / inside for place in places for inside in ("files", ".")]
    file_of = source.best_placement((partial(_with_suffix, tree, ".txt") for tree in trees), stems)
    if any(source.has(file_of(stem)) for stem in stems):
        yield lambda stem: _read_file(source.allowed.admit(file_of(stem)))
        return

    zipped = next((place for place in places if place.suffix.lower() == ".zip"), None)
    if zipped is None:
        raise InputError(
            f"there are no report files, such as files/{stems[0] if stems else '...'}.txt, in "
            f"{source.reports or folder}. They are published apart from the JPEG images: "
            "give their folder or zip archive as the reports (--reports)"
        )
    try:
        archive = zipfile.ZipFile(source.allowed.admit(zipped))
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read the archive {zipped}: {why_unreadable(error)}") from None
    members = {"/".join(name.split("/")[-3:]): name for name in archive.namelist()}

    def read_member(stem: str) -> bytes:
        member = archive.getinfo(members[f"{stem}.txt"])
        _check_size(member.file_size)
        return archive.read(member)

    with archive:
        yield read_member


def _read_file(file: Path) -> bytes:
    if not file.is_file():
        raise FileNotFoundError(file)
    _check_size(file.stat().st_size)
    return file.read_bytes()


def _check_size(size: int) -> None:
    if size > _MAX_REPORT_BYTES:
        raise InputError(f"it has over {_MAX_REPORT_BYTES:,} bytes")
