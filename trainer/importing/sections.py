"""A report's Findings and Impression."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal

Sections = Literal["both", "findings", "impression"]

_IN_ORDER = {
    "both": ("impression", "findings"),
    "findings": ("findings",),
    "impression": ("impression",),
}
_WORDS_OF = {
    "findings": {"FINDINGS", "FINDING"},
    "impression": {"IMPRESSION", "IMPRESSIONS", "CONCLUSION", "CONCLUSIONS"},
}
_OTHER_SECTIONS = {
    *("ADDENDUM", "COMMENT", "COMMENTS", "COMPARISON", "COMPARISONS", "EXAM", "EXAMINATION"),
    *("HISTORY", "INDICATION", "INDICATIONS", "NOTIFICATION", "REASON", "RECOMMENDATION"),
    *("RECOMMENDATIONS", "TECHNIQUE"),
}
# These head a part of a section, as in `FINDINGS: LUNGS: Clear.`
_PARTS = {
    *("ABDOMEN", "AP", "BONES", "CARDIAC", "CARDIOMEDIASTINAL", "CHEST", "DEVICES", "FRONTAL"),
    *("HEART", "HILA", "LATERAL", "LINES", "LUNG", "LUNGS", "MEDIASTINUM", "OSSEOUS", "OTHER"),
    *("PA", "PLEURA", "RIBS", "TISSUES", "TUBES"),
}
_CAPITALISED = "|".join(sorted(map(str.title, _OTHER_SECTIONS.union(*_WORDS_OF.values()))))
_HEADER = re.compile(
    rf"(?P<line_start>^[ \t]*)?\b(?P<name>[A-Z][A-Z ()/,&-]{{1,60}}|(?:{_CAPITALISED}) ?):",
    re.MULTILINE,
)
# MIMIC-CXR puts provisional readings and addenda above this line.
_FINAL = re.compile(r"^[ \t]*FINAL REPORT[ \t\r]*$", re.MULTILINE)


def from_fields(fields: Mapping[str, str], sections: Sections) -> str:
    """From a source that holds `findings` and `impression` apart."""
    return _joined(fields.get(name, "") for name in _IN_ORDER[sections])


def from_prepared(report: str, sections: Sections) -> str:
    """From text that someone has prepared for training: all of it, unless one section is wanted."""
    return report if sections == "both" else from_headers(report, sections)


def from_headers(report: str, sections: Sections) -> str:
    """From a whole report, by its headers. Empty if it has none of those wanted."""
    report = _FINAL.split(report)[-1]
    passages: list[tuple[set[str], str]] = []
    names: set[str] = set()
    start = 0
    for header in _HEADER.finditer(report):
        if (opened := _opened_by(header)) is not None:
            passages.append((names, report[start : header.start()]))
            names, start = opened, header.end()
    passages.append((names, report[start:]))
    wanted = (
        " ".join(text.split())
        for name in _IN_ORDER[sections]
        for names, text in passages
        if name in names
    )
    return _joined(dict.fromkeys(wanted))


def _opened_by(header: re.Match[str]) -> set[str] | None:
    """Which of our sections begin here, perhaps none. None if the present section goes on."""
    words = set(re.findall("[A-Z]+", header["name"].upper()))
    if words & _OTHER_SECTIONS:
        return set()
    if ours := {name for name, synonyms in _WORDS_OF.items() if words & synonyms}:
        return ours
    return None if words & _PARTS or header["line_start"] is None else set()


def _joined(passages: Iterable[str]) -> str:
    """With a full stop after each, so that no sentence runs into the next section."""
    return " ".join(f"{text.rstrip('.')}." for text in map(str.strip, passages) if text)
