"""Reading a table of recorded scores as people and spreadsheets save it."""

import csv
import io
import math
import re
from collections import Counter
from pathlib import Path

from search_service.runners.table import column_name
from search_service.schemas.requests import MAX_TABLE_ROWS
from trainer.errors import InputError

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

    rows = []
    for line, cells in records:
        if not "".join(cells).strip():
            continue
        cells += [""] * (len(header) - len(cells))
        if any(cell.strip() for at, cell in enumerate(cells) if not any(header[at : at + 1])):
            raise InputError(f"line {line} has a value in a column without a name")
        try:
            rows.append(
                {n: _number(n, c, delimiter) for n, c in zip(header, cells, strict=False) if n}
            )
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        if len(rows) > MAX_TABLE_ROWS:
            raise InputError(f"it has over {MAX_TABLE_ROWS:,} rows")
    return rows


def _find_header(text: str) -> tuple[int, str]:
    """The first line with a cell named score beside another, and the delimiter that shows it."""
    for number, line in enumerate(text.split("\n", _MOST_TITLE_LINES)[:_MOST_TITLE_LINES], start=1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [column_name(cell) for cell in cells if cell.strip()]
            if "score" in names and len(names) > 1:
                return number, delimiter
    raise InputError("no header line has a column named score beside a column for each weight")


def _number(column: str, cell: str, delimiter: str) -> float:
    cell = cell.strip()
    if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
        raise InputError(f"{column} must be a number, not {cell[:40]!r}")
    # Spreadsheets that write decimal commas separate columns with something else.
    if delimiter == "," and _MAYBE_THOUSANDS.fullmatch(cell):
        raise InputError(f"{column} is {cell!r}, which is ambiguous. Write it with a decimal point")
    return value
