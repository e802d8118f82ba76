"""Unpacking a route's archive into a folder, in which nothing is overwritten."""

import io
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from rewardtune.trainer.errors import InputError

if TYPE_CHECKING:
    from rewardtune.api.client import Client

NewFolder = Annotated[Path, Argument(help="A new or empty folder.")]


def unpack(
    fetch: Callable[["Client"], bytes], folder: Path, url: str | None, as_json: bool, done: str
) -> None:
    from rewardtune.api.connection import connect

    _refuse_if_filled(folder)
    with connect(url, trains=False) as client:
        archive = zipfile.ZipFile(io.BytesIO(fetch(client)))
    _refuse_if_filled(folder)  # Again, since the archive took time.
    archive.extractall(folder)
    listing = {"folder": str(folder.resolve()), "files": archive.namelist()}
    print(json.dumps(listing) if as_json else done)


def _refuse_if_filled(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty.")
