"""Reading a table of recorded scores."""

import math
import re
from itertools import islice
from pathlib import Path

from rewardtune.search_service.runners.table import column_name
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.importing.tables import open_table
from rewardtune.trainer.limits import MAX_TABLE_ROWS
from rewardtune.trainer.metrics.names import METRICS

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_table(path: Path) -> list[dict[str, float]]:
    wanted = "a column named score beside a column for each weight"
    with open_table(path, _is_header, wanted, column_name) as table:
        rows = dict(islice(table.rows, MAX_TABLE_ROWS + 1))
        if len(rows) > MAX_TABLE_ROWS:
            raise InputError(f"it has over {MAX_TABLE_ROWS:,} rows")
        # A column of another name without a single number holds remarks, and cannot be a weight.
        columns = [
            name
            for name in table.columns
            if name in (*METRICS, "score")
            or any(_NUMBER.fullmatch(row[name]) for row in rows.values())
        ]
        return [
            {name: _number(f"line {line}: {name}", row[name], table.delimiter) for name in columns}
            for line, row in rows.items()
        ]


def _is_header(names: list[str]) -> bool:
    return "score" in names and len(names) > 1


def _number(place: str, cell: str, delimiter: str) -> float:
    if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
        raise InputError(f"{place} must be a number, not {cell[:40]!r}")
    # Spreadsheets that write decimal commas separate columns with something else.
    if delimiter == "," and _MAYBE_THOUSANDS.fullmatch(cell):
        raise InputError(f"{place} is {cell!r}, which is ambiguous. Write it with a decimal point")
    return value
