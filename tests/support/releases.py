"""What earlier releases stored and printed, as `tests/releases/record.py` kept it."""

import json
import tarfile
from pathlib import Path

_FOLDER = Path(__file__).parents[1] / "releases"
VERSIONS = sorted(file.parent.name for file in _FOLDER.glob("*/printed.json"))


class Release:
    """A fresh copy of its home folder, its exported model and some X-rays."""

    def __init__(self, version, folder):
        self.home, self.exported, self.x_rays = (
            unpack(_FOLDER / version / f"{name}.tar.xz", folder / name)
            for name in ("home", "exported", "x-rays")
        )
        self.printed = json.loads((_FOLDER / version / "printed.json").read_text())
        self.ids = {name: search["id"] for name, search in self.printed["show"].items()}
        """Of the searches `trained`, `blended`, `table`, `own` and `interrupted`."""

    def views(self, study):
        return sorted((self.x_rays / study).iterdir())


def unpack(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return folder
