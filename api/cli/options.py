"""Options that several commands share, and turning their text into values."""

import json
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rewardtune.trainer.errors import InputError

URL_VARIABLE = "REWARDTUNE_URL"

Url = Annotated[
    str | None, Option(envvar=URL_VARIABLE, help="A server other than the home folder's.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]
SearchId = Annotated[
    str, Argument(metavar="SEARCH", help="Its id, the start of its id, or its name.")
]
RecipeFile = Annotated[
    Path | None, Option(metavar="FILE.toml", help="Settings that replace those of the preset.")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="One such setting. It wins over --recipe."),
]
RunnerName = Annotated[
    str | None,
    Option(
        metavar="NAME", help="A trainer of your own, from REWARDTUNE_RUNNERS, in place of BASE."
    ),
]
MaxTrials = Annotated[int | None, Option(help="The most combinations to score, reused ones too.")]
MaxSeconds = Annotated[
    float | None, Option(help="Try no more combinations after paying this much runner time.")
]
Confirm = Annotated[
    int | None,
    Option(metavar="K", help="Test the winner against the baseline with up to K fresh seeds."),
]


def given(**values: object) -> dict[str, Any]:
    """The options that the user set. The request models hold the defaults."""
    return {name: value for name, value in values.items() if value is not None}


def read_overrides(recipe: Path | None, settings: list[str] | None) -> dict[str, Any]:
    try:
        from_file = tomllib.loads(recipe.read_text(encoding="utf-8-sig")) if recipe else {}
    except ValueError as error:
        raise InputError(f"{recipe} is not TOML in UTF-8: {error}") from None
    return from_file | assignments("--set", settings or [])


def read_text(path: Path) -> str:
    from rewardtune.trainer.importing.tables import open_text

    with open_text(path) as text:
        return text.read()


def comma_separated(text: str | None) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.split(",") if part.strip()]


def assignments(
    option: str, items: Iterable[str], read: Callable[[str], object] | None = None
) -> dict[str, Any]:
    values, read = {}, read or _value
    for item in items:
        key, equals, value = map(str.strip, item.partition("="))
        if not equals:
            raise InputError(f"{option}: write KEY=VALUE, not {item!r}")
        values[key] = read(value)
    return values


def _value(text: str) -> object:
    """A number or a truth value if it reads as one, else the text."""
    for read in (int, float, json.loads):
        try:
            return read(text.lower())
        except ValueError:
            continue
    return text
