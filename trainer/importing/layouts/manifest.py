"""A user's own list of studies, as CSV, TSV or JSON Lines."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from rewardtune.trainer.data.images import View
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.importing.listing import (
    ListedImage,
    Listing,
    Source,
    Study,
    identifier,
    required_split,
)
from rewardtune.trainer.importing.report import LeftOut
from rewardtune.trainer.importing.sections import Sections, from_fields, from_prepared
from rewardtune.trainer.importing.tables import Row, open_table, open_text, plain_name
from rewardtune.trainer.results import OnProgress

_JSON_LINES = (".jsonl", ".ndjson")
MANIFEST_SUFFIXES = (".csv", ".tsv", *_JSON_LINES)

# Of a field's names, the first that a file has is used.
_NAMES = {
    "frontal": ("frontal", "frontalimage", "frontalpath", "image", "imagepath"),
    "lateral": ("lateral", "lateralimage", "lateralpath"),
    "report": ("report", "reporttext"),
    "findings": ("findings",),
    "impression": ("impression",),
    "id": ("id", "studyid", "study"),
    "patient": ("patient", "patientid", "subjectid", "subject"),
    "split": ("split",),
}
_VIEWS: tuple[View, ...] = ("frontal", "lateral")
_TEXTS = ("report", "findings", "impression")
# How pandas, R, databases and spreadsheets write an empty cell. In a report, "None" is text.
_NOTHING = {"nan", "na", "n/a", "null", "\\n", "-", "#n/a", "#ref!", "#value!", "#div/0!"}
_FILE_NAME = re.compile(r"\S+\.(txt|xml|pdf|docx?)", re.IGNORECASE)


def read_manifest(
    source: Source, file: Path, sections: Sections | None, _: OnProgress | None = None
) -> Listing:
    """With `sections` None, only ids and images are read, and only they need be there."""
    listing, read, path = Listing(), _Rows(sections), source.allowed.admit(file)
    if set(_JSON_LINES) & {suffix.lower() for suffix in file.suffixes}:
        with open_text(path) as text:
            read.all(_json_rows(text))
    else:
        wanted = "the columns frontal and report" if sections else "the column frontal"
        with open_table(path, read.is_header, wanted) as table:
            read.all(table.rows)

    written = [name for _, names in read.studies for name in names.values()]
    place = source.place_written_paths(file, written)
    for study, names in read.studies:
        images = tuple(ListedImage(place(name), view) for view, name in names.items())
        listing.studies.append(replace(study, images=images))
    listing.left_out = read.left_out
    if read.unused:
        listing.notes.append(f"Columns not used: {', '.join(sorted(read.unused)[:20])}.")
    if unnamed := sum(study.patient is None for study in listing.studies):
        listing.notes.append(f"Studies that name no patient, and count as one each: {unnamed:,}.")
    return listing


class _Rows:
    def __init__(self, sections: Sections | None) -> None:
        self.sections = sections
        self.studies: list[tuple[Study, dict[View, str]]] = []
        self.left_out: list[LeftOut] = []
        self.unused: set[str] = set()

    def is_header(self, columns: Iterable[str]) -> bool:
        fields = _columns_of(set(columns))
        return "frontal" in fields and (not self.sections or any(t in fields for t in _TEXTS))

    def all(self, rows: Iterable[tuple[int, Row]]) -> None:
        splits: list[tuple[int, str]] = []
        for line, row in rows:
            columns = _columns_of(set(row))
            self.unused.update(row.keys() - columns.values())
            fields = {name: _value(name, row[column]) for name, column in columns.items()}
            if not fields.get("frontal"):
                study_id = fields.get("id") or f"line {line}"
                self.left_out.append(LeftOut(study_id, "no image", f"line {line} has no frontal"))
                continue
            try:
                study = self._study(fields)
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
            self.studies.append((study, {v: fields[v] for v in _VIEWS if fields.get(v)}))
            splits.append((line, fields.get("split", "")))
        if self.sections and any(name for _, name in splits):
            self.studies = [
                (replace(study, split=required_split(name, line)), names)
                for (study, names), (line, name) in zip(self.studies, splits, strict=True)
            ]

    def _study(self, fields: Row) -> Study:
        study_id = fields.get("id") or fields["frontal"].replace("\\", "/")
        if self.sections is None:
            return Study(study_id, "", ())
        if _FILE_NAME.fullmatch(report := fields.get("report", "")):
            raise InputError(f"report must be the text itself, not a file such as {report[:80]!r}")
        if "report" in fields and self.sections not in fields:
            report = from_prepared(report, self.sections)
        else:
            report = from_fields(fields, self.sections)
        return Study(study_id, report, (), identifier(fields.get("patient", "")) or None)


def _columns_of(columns: set[str]) -> dict[str, str]:
    return {
        field: column
        for field, names in _NAMES.items()
        if (column := next((name for name in names if name in columns), None))
    }


def _value(field: str, cell: str) -> str:
    is_empty = cell.lower() in _NOTHING or (cell.lower() == "none" and field not in _TEXTS)
    return "" if is_empty else cell


def _json_rows(lines: Iterable[str]) -> Iterator[tuple[int, Row]]:
    used = {name for names in _NAMES.values() for name in names}
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise InputError(f"line {number} is not valid JSON: {cause}") from None
        if not isinstance(entry, dict):
            raise InputError(f"line {number} must be an object, one for each study")
        row = {}
        for key, value in entry.items():
            if (name := plain_name(key)) in row:
                raise InputError(f"line {number}: two keys are named {name}")
            if name in used and isinstance(value, bool | list | dict):
                raise InputError(f"line {number}: {key} must be text, not {str(value)[:40]}")
            is_empty = value is None or (isinstance(value, float) and math.isnan(value))
            row[name] = "" if is_empty else str(value).strip()
        yield number, row
