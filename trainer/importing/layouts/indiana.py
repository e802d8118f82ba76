"""IU X-Ray as Kaggle and Open-i publish it. Both give a study the same id, such as `CXR1`."""

import re
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from rewardtune.trainer.data.images import View, view_named
from rewardtune.trainer.data.views import ListedImage
from rewardtune.trainer.errors import InputError, why_unreadable
from rewardtune.trainer.importing.listing import (
    IMAGE_FOLDER,
    Listing,
    Source,
    Study,
    required_number,
)
from rewardtune.trainer.importing.report import LeftOut
from rewardtune.trainer.importing.sections import Sections, from_fields
from rewardtune.trainer.importing.tables import open_columns
from rewardtune.trainer.results import OnProgress

KAGGLE_REPORTS, KAGGLE_PROJECTIONS = "indiana_reports.csv", "indiana_projections.csv"
XML_FOLDER = "ecgen-radiology"

_IMAGE_FOLDERS = (
    f"{IMAGE_FOLDER}/images_normalized",
    "images_normalized",
    IMAGE_FOLDER,
    "NLMCXR_png",
    "NLMCXR_dcm",
    ".",
)
# One image is `CXR1_1_IM-0001-3001` in Open-i's XML, and `1_IM-0001-3001` elsewhere.
_OPEN_I_PREFIX = re.compile(r"^CXR(\d+)_(?:\1_)?")
_MAX_XML_BYTES = 2**20


def read_kaggle(source: Source, folder: Path, sections: Sections, _: OnProgress) -> Listing:
    named: dict[str, dict[str, View | None]] = defaultdict(dict)
    projections = source.allowed.admit(folder / KAGGLE_PROJECTIONS)
    with open_columns(projections, "uid", "filename", "projection") as rows:
        for line, (uid, name, projection) in rows:
            named[required_number("uid", uid, line)][name] = view_named(projection)
    reports, texts = source.allowed.admit(folder / KAGGLE_REPORTS), []
    with open_columns(reports, "uid", "findings", "impression") as rows:
        for line, (uid, findings, impression) in rows:
            report = from_fields({"findings": findings, "impression": impression}, sections)
            texts.append((required_number("uid", uid, line), report))

    place = source.best_placement(
        (((source.images or folder) / inside).joinpath for inside in _IMAGE_FOLDERS),
        [name for names in named.values() for name in names],
    )
    listing = Listing()
    for uid, report in texts:
        names = sorted(named.get(uid, {}))
        images = tuple(ListedImage(place(name), named[uid][name]) for name in names)
        listing.studies.append(Study(f"CXR{uid}", report, images))
    for uid in sorted(named.keys() - {uid for uid, _ in texts}):
        listing.left_out.append(LeftOut(f"CXR{uid}", "missing report", f"not in {reports.name}"))
    listing.studies.sort(key=_by_number)
    return listing


def read_open_i(source: Source, path: Path, sections: Sections, _: OnProgress) -> Listing:
    """`path` is the archive of XML reports, or a folder of them."""
    listing, found = Listing(), []
    for name, xml in _from_folder(source, path) if path.is_dir() else _from_archive(source, path):
        try:
            found.append(_parse(xml, sections))
        except (InputError, ElementTree.ParseError, LookupError, ValueError) as error:
            listing.left_out.append(LeftOut(name, "unreadable report", str(error)))

    # The archives of reports and of images are often unpacked side by side.
    around = [path, path.parent, path.parent.parent] if path.is_dir() else [path.parent]
    placements = (
        partial(_image_path, folder / inside, form)
        for folder in ([source.images] if source.images else around)
        for inside in _IMAGE_FOLDERS
        if inside == "." or source.has(folder / inside)
        for form in ("{id}.png", "{stem}.dcm.png", "{number}/{stem}.dcm", "{stem}.dcm")
    )
    place = source.best_placement(placements, [name for _, _, names in found for name in names])
    for study_id, report, names in found:
        listing.studies.append(Study(study_id, report, tuple(ListedImage(place(n)) for n in names)))
    listing.studies.sort(key=_by_number)
    return listing


def _by_number(study: Study) -> tuple[int, str]:
    return len(study.id), study.id


def _image_path(folder: Path, form: str, image_id: str) -> Path:
    stem = _OPEN_I_PREFIX.sub(r"\1_", image_id)
    return folder / form.format(id=image_id, stem=stem, number=stem.partition("_")[0])


def _parse(xml: bytes, sections: Sections) -> tuple[str, str, list[str]]:
    if len(xml) > _MAX_XML_BYTES:
        raise InputError(f"it has over {_MAX_XML_BYTES:,} bytes")
    root = ElementTree.fromstring(xml)
    if (uid := root.find("uId")) is None or not uid.get("id"):
        raise InputError("it is XML, but has no uId, as Open-i's reports do")
    fields = {
        section.get("Label", "").lower(): "".join(section.itertext())
        for section in root.iter("AbstractText")
    }
    names = sorted(image.get("id", "") for image in root.iter("parentImage"))
    return uid.attrib["id"], from_fields(fields, sections), names


def _from_folder(source: Source, folder: Path) -> Iterator[tuple[str, bytes]]:
    for file in source.entries(folder):
        if file.suffix.lower() == ".xml" and source.allowed.admit(file).is_file():
            try:
                with file.open("rb") as xml:
                    yield file.name, xml.read(_MAX_XML_BYTES + 1)
            except OSError as error:
                raise InputError(f"cannot read {file}: {error.strerror}") from None


def _from_archive(source: Source, file: Path) -> Iterator[tuple[str, bytes]]:
    try:
        with tarfile.open(source.allowed.admit(file)) as archive:
            for member in archive:
                name = Path(member.name).name
                is_report = name.lower().endswith(".xml") and not name.startswith(".")
                if is_report and member.isfile() and (xml := archive.extractfile(member)):
                    yield name, xml.read(_MAX_XML_BYTES + 1)
    except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
        raise InputError(f"cannot read the archive {file}: {why_unreadable(error)}") from None
