"""Reading a table of recorded scores as people and spreadsheets save it."""

import csv
import io
import math
import re
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from search_service.runners.table import column_name
from search_service.schemas.requests import MAX_TABLE_ROWS
from trainer.errors import InputError
from trainer.metrics.names import METRICS

_MOST_TITLE_LINES = 20
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_table(path: Path) -> list[dict[str, float]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return _parse(text)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _parse(text: str) -> list[dict[str, float]]:
    header_line, delimiter = _find_header(text)
    lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    records = ((lines.line_num, cells) for cells in lines if lines.line_num >= header_line)
    header = [column_name(cell) for cell in next(records)[1]]
    name, count = Counter(filter(None, header)).most_common(1)[0]
    if count > 1:
        raise InputError(f"line {header_line}: {count} columns are named {name}")

    rows: dict[int, dict[str, str]] = {}
    for line, cells in records:
        named = list(zip_longest(header, map(str.strip, cells), fillvalue=""))
        if any(cell and not name for name, cell in named):
            raise InputError(f"line {line} has a value in a column without a name")
        if any(cell for _, cell in named):
            rows[line] = dict(named)
        if len(rows) > MAX_TABLE_ROWS:
            raise InputError(f"it has over {MAX_TABLE_ROWS:,} rows")

    # A column of another name without a single number holds remarks, and cannot be a weight.
    columns = [
        name
        for name in header
        if name in (*METRICS, "score") or any(_NUMBER.fullmatch(row[name]) for row in rows.values())
    ]
    return [
        {name: _number(f"line {line}: {name}", row[name], delimiter) for name in columns}
        for line, row in rows.items()
    ]


def _find_header(text: str) -> tuple[int, str]:
    """The first line with a cell named score beside another, and the delimiter that shows it."""
    for number, line in enumerate(text.split("\n", _MOST_TITLE_LINES)[:_MOST_TITLE_LINES], start=1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [column_name(cell) for cell in cells if cell.strip()]
            if "score" in names and len(names) > 1:
                return number, delimiter
    raise InputError("no header line has a column named score beside a column for each weight")


def _number(place: str, cell: str, delimiter: str) -> float:
    if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
        raise InputError(f"{place} must be a number, not {cell[:40]!r}")
    # Spreadsheets that write decimal commas separate columns with something else.
    if delimiter == "," and _MAYBE_THOUSANDS.fullmatch(cell):
        raise InputError(f"{place} is {cell!r}, which is ambiguous. Write it with a decimal point")
    return value
