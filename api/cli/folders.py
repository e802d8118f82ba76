"""Unpacking a route's archive into a folder, in which nothing is overwritten."""

import io
import json
import zipfile
from pathlib import Path
from typing import Annotated

from typer import Argument

from rewardtune.trainer.errors import InputError

NewFolder = Annotated[Path, Argument(help="A new or empty folder.")]


def refuse_if_filled(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty.")


def unpack(content: bytes, folder: Path, as_json: bool, done: str) -> None:
    refuse_if_filled(folder)  # Again, since the archive took time.
    archive = zipfile.ZipFile(io.BytesIO(content))
    archive.extractall(folder)
    listing = {"folder": str(folder.resolve()), "files": archive.namelist()}
    print(json.dumps(listing) if as_json else done)
