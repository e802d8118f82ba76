"""Reading the JSON Lines files that `rewardtune score` and `rewardtune label` take."""

import json
from pathlib import Path

from rewardtune.trainer.errors import InputError


def read_texts(path: Path, *fields: str) -> list[list[str]]:
    """For each field, its string in every line. Blank lines are skipped."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error

    rows = []
    for number, row in enumerate(text.split("\n"), 1):
        if row.strip():
            try:
                rows.append(_parse(row, fields))
            except ValueError as error:
                raise InputError(f"{path}, line {number}: {error}") from error
    if not rows:
        raise InputError(f"{path} holds no reports; {_expected(fields)}")
    return [list(column) for column in zip(*rows, strict=True)]


def _parse(row: str, fields: tuple[str, ...]) -> list[str]:
    try:
        values = json.loads(row)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not JSON ({error.msg}: column {error.colno}); {_expected(fields)}"
        ) from error
    if not isinstance(values, dict):
        raise ValueError(f"not an object; {_expected(fields)}")
    for field in fields:
        if field not in values:
            raise ValueError(f'"{field}" is missing')
        if not isinstance(values[field], str):
            raise ValueError(f'"{field}" must be one string, not {json.dumps(values[field]):.40}')
    return [values[field] for field in fields]


def _expected(fields: tuple[str, ...]) -> str:
    return f"each line needs {json.dumps(dict.fromkeys(fields, '...'))}"
