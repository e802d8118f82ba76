"""Which paths may be read or written on someone's behalf."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rewardtune.trainer.errors import InputError


class PathNotAllowedError(InputError):
    """The message is the same whether or not anything lies at the path."""


@dataclass(frozen=True)
class AllowedPaths:
    folders: tuple[Path, ...] | None
    """Free of symbolic links. None stands for every path."""

    @classmethod
    def inside(cls, folders: Iterable[Path]) -> Self:
        return cls(tuple(folder.expanduser().resolve() for folder in folders))

    def admit(self, path: Path) -> Path:
        """The path to use, if it ends up inside a folder once links and `..` are followed."""
        if self.folders is None:
            return path
        try:
            # One that exists keeps its name, which a link's target may not share. One that does
            # not loses its `..`, or making its parents could make folders elsewhere.
            usable = path if path.exists() else Path(os.path.realpath(path))
            real = Path(os.path.realpath(usable, strict=usable.exists()))
        except OSError:
            raise self._refusal(path) from None
        except ValueError as error:
            raise InputError(f"{str(path)!r} is no path: {error}") from None
        if not any(real.is_relative_to(folder) for folder in self.folders):
            raise self._refusal(path)
        return usable

    def _refusal(self, path: Path) -> PathNotAllowedError:
        folders = ", ".join(map(str, self.folders or ())) or "it has none"
        return PathNotAllowedError(
            f"{path} is not inside the server's data folders ({folders}). Start the server with a "
            "data folder that holds it (--data-folder). A command on the server's machine may use "
            "any path."
        )


ANYWHERE = AllowedPaths(None)
