"""The reports that `label` takes from a file, and the pairs that `score` takes from one or two."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Literal

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.importing.text_records import KEY, TEXT, Record, read_records

Role = Literal["reference", "candidate", "report"]
Pairs = tuple[list[list[str]], list[str]]
"""Each study's references, and its candidate."""

# What other tools call them, as plain names. Several references may be numbered.
_NAMES: dict[Role, re.Pattern[str]] = {
    "reference": re.compile(
        r"(reference|ref|gt|groundtruth|truth|true|target|gold)(report|text|caption)?s?\d*"
    ),
    "candidate": re.compile(
        r"(candidate|cand|(model)?prediction|predicted|pred|hypothesis|hyp|generated|res"
        r"|(model)?output)(report|text|caption)?s?"
    ),
    "report": re.compile(rf"(report|{TEXT}|caption|reporttext|reportimpression)s?"),
}
_SECTIONS = re.compile("(section)?(findings|impression)")
_IDS = ("imageid", "dicomid", KEY, "uid", "studyid", "caseid", "study", "accession")


def read_reports(path: Path) -> list[str]:
    def report_of(record: Record) -> str:
        sections = [name for name in record.fields if _SECTIONS.fullmatch(name)]
        if sections and not _named(record, "report"):
            filled = (name for name in sections if isinstance(record.fields[name], str | list))
            return "\n\n".join(_one_text(record, [name]) for name in filled)
        return _one_text(record, _fields(record, "report", "candidate", "reference"))

    return list(map(report_of, read_records(path, _is_text_field)))


def read_pairs(path: Path) -> Pairs:
    references, candidates = [], []
    for record in read_records(path, _is_text_field):
        if not _named(record, "reference") and not _named(record, "candidate"):
            raise InputError(
                f'{record.place}: "reference" and "candidate" are missing. '
                "If they are in two files, give both: REFERENCES CANDIDATES."
            )
        references.append(_texts(record, _fields(record, "reference", "report")))
        candidates.append(_one_text(record, _fields(record, "candidate", "report")))
    return references, candidates


def join_pairs(references_path: Path, candidates_path: Path, subset: bool = False) -> Pairs:
    studies = join_studies(references_path, candidates_path, subset).values()
    return [true for true, _ in studies], [written for _, written in studies]


def join_studies(
    references_path: Path, candidates_path: Path, subset: bool = False
) -> dict[int, tuple[list[str], str]]:
    """By id if both files have ids, and else by their order. `subset` allows unused references.

    A study's key is its place among the references, whichever file has the candidates.
    """
    references = read_records(references_path, _is_text_field)
    candidates = read_records(candidates_path, _is_text_field)
    written = [_one_text(each, _fields(each, "candidate", "report")) for each in candidates]
    true = [_texts(each, _fields(each, "reference", "report")) for each in references]
    ids = [_id_fields(references[0]), _id_fields(candidates[0])]
    if not all(ids):
        ids = [_reordered_fields(references, candidates)] * 2
    if not all(ids):
        if len(true) != len(written):
            raise InputError(
                f"{references_path} has {len(true):,} reports and {candidates_path} has "
                f"{len(written):,}. Without an id in both, they are paired by their order."
            )
        return dict(enumerate(zip(true, written, strict=True)))

    shared = [name for name in ids[0] if name in ids[1]]
    reference_id, candidate_id = ((shared or names)[0] for names in ids)
    unused: dict[str, list[str]] = defaultdict(list)
    for record, texts in zip(references, true, strict=True):
        unused[_id(record, reference_id)] += texts
    places = {_id(record, reference_id): place for place, record in enumerate(references)}
    all_ids = {tuple(str(record.fields.get(name)) for name in shared) for record in references}
    paired: dict[str, list[str]] = {}
    for record in candidates:
        if (study := _id(record, candidate_id)) in paired:
            raise InputError(f"{record.place}: a second candidate for the id {study!r}")
        if study not in unused:
            raise InputError(f"{record.place}: {references_path} has no id {study!r}")
        if tuple(str(record.fields.get(name)) for name in shared) not in all_ids:
            raise InputError(
                f"{record.place}: no reference has both its {' and its '.join(shared)}. "
                "Remove the field that does not name the study"
            )
        paired[study] = unused.pop(study)
    if unused and not subset:
        raise InputError(
            f"{candidates_path} has no candidate for {len(unused):,} ids of {references_path}, "
            f"such as {next(iter(unused))!r}. --subset scores the other {len(paired):,}."
        )
    return {
        places[study]: (paired[study], text) for study, text in zip(paired, written, strict=True)
    }


def _id_fields(record: Record) -> list[str]:
    is_coco = record.fields.keys() >= {"imageid", "caption"}  # Its `id` numbers the captions.
    return ["imageid"] if is_coco else [name for name in _IDS if name in record.fields]


def _reordered_fields(references: list[Record], candidates: list[Record]) -> list[str]:
    """Ids by any other name, where they show that the order would pair the wrong reports."""

    def is_reordered(name: str) -> bool:
        true, written = (
            [str(record.fields.get(name, "")) for record in side]
            for side in (references, candidates)
        )
        distinct = set(written) - {""}
        return true != written and len(distinct) == len(written) and distinct <= set(true)

    names = (name for name in candidates[0].fields if not _is_text_field(name))
    return list(filter(is_reordered, names))[:1]


def _is_text_field(name: str) -> bool:
    return any(names.fullmatch(name) for names in (*_NAMES.values(), _SECTIONS))


def _named(record: Record, role: Role) -> list[str]:
    return list(filter(_NAMES[role].fullmatch, record.fields))


def _fields(record: Record, *roles: Role) -> list[str]:
    """Those of the first role that the record has."""
    role = next((role for role in roles if _named(record, role)), None)
    if role is None:
        found = ", ".join(list(record.fields)[:10]) or "none"
        raise InputError(f'{record.place}: "{roles[0]}" is missing (the fields are: {found})')
    names = _named(record, role)
    stems = {name: name.rstrip("0123456789") for name in names}
    if own := [name for name in names if stems[name] == role]:
        return own
    if len(set(stems.values())) > 1:
        raise InputError(
            f'{record.place}: the {roles[0]} may be {" or ".join(names)}. Name one "{roles[0]}".'
        )
    return names


def _texts(record: Record, names: list[str]) -> list[str]:
    texts = []
    # Where references are numbered, a study may lack the later ones.
    for name in [names[0], *(name for name in names[1:] if record.fields[name])]:
        value = record.fields[name]
        values = value if isinstance(value, list) and value else [value]
        if not all(isinstance(each, str) for each in values):
            shown = json.dumps(value, default=repr)
            raise InputError(f'{record.place}: "{name}" must be text, not {shown:.40}')
        if len(values) > 2 and all(each.isascii() and " " not in each for each in values):
            raise InputError(
                f'{record.place}: "{name}" is a list of single words, which may be the tokens of '
                "one report. Join them with spaces"
            )
        texts += values
    return texts


def _one_text(record: Record, names: list[str]) -> str:
    first, *others = _texts(record, names)
    if others:
        raise InputError(f'{record.place}: "{names[0]}" must be one text, not {len(others) + 1}')
    return first


def _id(record: Record, name: str) -> str:
    value = record.fields.get(name)
    if not isinstance(value, str | int) or value == "":
        raise InputError(f'{record.place}: "{name}" must be a name or a whole number')
    return str(value)
