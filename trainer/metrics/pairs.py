"""Reading the file of reference and candidate reports that `rewardtune score` takes."""

import json
from pathlib import Path

from trainer.errors import InputError

_EXAMPLE = '{"reference": "...", "candidate": "..."}'


def read_pairs(path: Path) -> tuple[list[str], list[str]]:
    """The references and the candidates of a JSON Lines file. Blank lines are skipped."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error

    references, candidates = [], []
    for number, row in enumerate(text.split("\n"), 1):
        if row.strip():
            try:
                reference, candidate = _parse(row)
            except ValueError as error:
                raise InputError(f"{path}, line {number}: {error}") from error
            references.append(reference)
            candidates.append(candidate)
    if not references:
        raise InputError(f"{path} holds no pairs; each line needs {_EXAMPLE}")
    return references, candidates


def _parse(row: str) -> tuple[str, str]:
    try:
        pair = json.loads(row)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not JSON ({error.msg}: column {error.colno}); each line needs {_EXAMPLE}"
        ) from error
    if not isinstance(pair, dict):
        raise ValueError(f"not an object; each line needs {_EXAMPLE}")
    for field in ("reference", "candidate"):
        if field not in pair:
            raise ValueError(f'"{field}" is missing')
        if not isinstance(pair[field], str):
            raise ValueError(f'"{field}" must be one string, not {json.dumps(pair[field]):.40}')
    return pair["reference"], pair["candidate"]
