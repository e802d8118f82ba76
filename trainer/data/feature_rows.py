"""Reading rows of a dataset's features, in memory that does not grow with the dataset."""

import math
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewardtune.trainer.data.studies import FEATURES_FILE
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.limits import MAX_VALUES_PER_STUDY


class FeatureRows:
    """Not a memory map, whose pages would add up in every process until they filled the machine."""

    def __init__(self, folder: Path, studies: int) -> None:
        self._path = folder / FEATURES_FILE
        try:
            header = np.load(self._path, mmap_mode="r")
            rows, self.regions, self.channels = header.shape
            self._descriptor = os.open(self._path, os.O_RDONLY)
        except (OSError, ValueError, EOFError):
            raise self._damaged() from None
        weakref.finalize(self, os.close, self._descriptor)
        self._start = header.offset
        self.row_bytes: int = math.prod(header.shape[1:]) * header.itemsize
        if rows != studies or header.dtype != np.float16:
            raise self._damaged()

    def read(self, rows: NDArray[np.int64]) -> NDArray[np.float16]:
        """[rows, regions, channels]"""
        features = np.empty((len(rows), self.regions, self.channels), np.float16)
        for row, target in zip(rows.tolist(), features, strict=True):
            offset = self._start + row * self.row_bytes
            if os.preadv(self._descriptor, [target.data], offset) < self.row_bytes:
                raise self._damaged()
        return features

    def _damaged(self) -> InputError:
        return InputError(f"{self._path} is missing or damaged. Add the dataset again to mend it")


def as_features(values: NDArray[Any]) -> NDArray[np.float16]:
    """One study's [regions, channels]. A vector is one region."""
    if values.ndim not in (1, 2) or not 0 < values.size <= MAX_VALUES_PER_STUDY:
        raise InputError(
            f"they must be [regions, channels] or [channels], with at most "
            f"{MAX_VALUES_PER_STUDY:,} values, not {list(values.shape)}"
        )
    if values.dtype.kind not in "fiu" or not (abs(values) <= np.finfo(np.float16).max).all():
        raise InputError("they must be finite numbers, at most 65,504 in size")
    return np.atleast_2d(values).astype(np.float16)
