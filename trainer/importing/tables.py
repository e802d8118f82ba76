"""The one reader of tables, as people and spreadsheets save them."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TextIO

from rewardtune.trainer.errors import InputError, why_unreadable

Row = dict[str, str]

_MOST_TITLE_LINES = 20
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Table:
    columns: list[str]
    delimiter: str
    rows: Iterator[tuple[int, Row]]
    """Each row that is not empty, with the number of its first line. Cells are stripped."""


def plain_name(header: str) -> str:
    """`Patient ID` and `patient_id` alike as `patientid`."""
    return re.sub(r"[\W_]", "", header.lower())


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """UTF-8, which may be gzipped. Errors raised within the block are given the file's name."""
    if path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
        raise InputError(f"{path} is not a file")
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding="utf-8-sig", newline=""
        ) as text:
            yield text
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (CSV UTF-8).") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {why_unreadable(error)}") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def open_table(
    path: Path,
    is_header: Callable[[list[str]], bool],
    wanted: str,
    name_of: Callable[[str], str] = plain_name,
) -> Iterator[Table]:
    with open_text(path) as text:
        yield table_in(text, is_header, wanted, name_of)


def table_in(
    text: Iterator[str],
    is_header: Callable[[list[str]], bool],
    wanted: str,
    name_of: Callable[[str], str] = plain_name,
) -> Table:
    """The header is the first line whose names satisfy `is_header`, which `wanted` describes."""
    top = list(islice(text, _MOST_TITLE_LINES))
    for skipped, line in enumerate(top):
        headers = {
            delimiter: [name_of(cell) for cell in _cells(line, delimiter)]
            for delimiter in _DELIMITERS
        }
        named = {delimiter: list(filter(None, header)) for delimiter, header in headers.items()}
        if fitting := [delimiter for delimiter in headers if is_header(named[delimiter])]:
            delimiter = max(fitting, key=lambda delimiter: len(named[delimiter]))
            name, count = Counter(named[delimiter]).most_common(1)[0]
            if count > 1:
                raise InputError(f"line {skipped + 1}: {count} columns are named {name}")
            records = _records(chain(top[skipped + 1 :], text), delimiter, skipped + 2)
            return Table(named[delimiter], delimiter, _rows(records, headers[delimiter], name_of))
    raise InputError(f"no header line has {wanted}")


@contextmanager
def open_columns(path: Path, *columns: str) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """For a table of known form: each row's line number, and its cells in these columns."""
    names = [plain_name(column) for column in columns]
    with open_table(path, set(names).issubset, f"the columns {', '.join(columns)}") as table:
        yield ((line, [row[name] for name in names]) for line, row in table.rows)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _records(lines: Iterable[str], delimiter: str, number: int) -> Iterator[tuple[int, list[str]]]:
    spanned: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            spanned.append(line)
            yield line

    try:
        for cells in csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True):
            # A stray quotation mark would swallow the rows below it, or hide that a file is cut.
            if len(spanned) > 1 or spanned[0].count('"') % 2:
                next(csv.reader(spanned, delimiter=delimiter, skipinitialspace=True, strict=True))
            yield number, [cell.strip() for cell in cells]
            number += len(spanned)
            spanned.clear()
    except csv.Error:
        cause = "a quotation mark is not closed, or a cell is far too long"
        raise InputError(f"line {number}: {cause}") from None


def _rows(
    records: Iterable[tuple[int, list[str]]], header: list[str], name_of: Callable[[str], str]
) -> Iterator[tuple[int, Row]]:
    last = max(place for place, name in enumerate(header) if name)
    for line, cells in records:
        if not header[0] and cells and cells[0].isdigit():  # pandas and R number the rows so.
            cells[0] = ""
        named = list(zip_longest(header, cells, fillvalue=""))
        if any(cell and not name for name, cell in named):
            raise InputError(
                f"line {line} has a value in a column without a name. "
                "A cell that holds the separator needs quotation marks"
            )
        # Files that were joined repeat their header.
        is_header = name_of(named[last][1]) == header[last] and all(
            name_of(cell) == name for name, cell in named
        )
        if any(cells) and not is_header:
            yield line, {name: cell for name, cell in named if name}
