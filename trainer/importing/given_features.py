"""Features that users computed themselves, by study id."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewardtune.trainer.data.feature_rows import as_features
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.allowed_paths import AllowedPaths, PathNotAllowedError

_FORMS = "an .npz or .safetensors file keyed by study id, or a folder of STUDY_ID.npy files"


class GivenFeatures:
    def __init__(self, path: Path, allowed: AllowedPaths) -> None:
        self._path = allowed.admit(path)
        self._shape: tuple[int, ...] | None = None
        self._read: Callable[[str], NDArray[Any]]
        files = [self._path]
        try:
            if self._path.is_dir():
                named = {file.stem: file for file in sorted(self._path.glob("*.npy"))}
                self._read = lambda study: np.load(allowed.admit(named[study]), mmap_mode="r")
                self.studies, files = set(named), list(map(allowed.admit, named.values()))
            elif self._path.suffix == ".npz":
                archive = np.load(self._path)
                self.studies, self._read = set(archive.files), archive.__getitem__
            elif self._path.suffix == ".safetensors":
                from safetensors import safe_open

                tensors: Any = safe_open(self._path, "pt")  # NumPy has no bf16.
                self._read = lambda study: tensors.get_tensor(study).float().numpy()
                self.studies = set(tensors.keys())
            else:
                raise InputError(f"give {_FORMS}")
            self.version = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        except PathNotAllowedError:
            raise
        except Exception as error:  # Each format's library has its own.
            raise InputError(f"cannot read the features in {path}: {error}") from None

    def why_it_lacks(self, study: str) -> str | None:
        return None if study in self.studies else self._cause_of_a_lack

    @cached_property
    def _cause_of_a_lack(self) -> str:
        """Once, since it reads every id, and ids of another form make every study lack."""
        has = f"its ids are like {min(self.studies)!r}" if self.studies else "it has no study"
        return f"{self._path} lacks it ({has})"

    def rows(self, studies: Sequence[str]) -> NDArray[np.float16]:
        """[studies, regions, channels]"""
        return np.stack([self._checked(study) for study in studies])

    def _checked(self, study: str) -> NDArray[np.float16]:
        try:
            features = as_features(self._read(study))
            if self._shape not in (None, features.shape):
                raise InputError(f"their shape is {features.shape}, but others' {self._shape}")
        except PathNotAllowedError:
            raise
        except Exception as error:
            raise InputError(f"the features of {study!r} in {self._path}: {error}") from None
        self._shape = features.shape
        return features
