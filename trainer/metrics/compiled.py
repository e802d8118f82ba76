"""How the metrics' inner loops are compiled."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import IndexDataCacheFile
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps

from rewardtune.trainer.metrics.checksum import is_whole, seal_of
from rewardtune.trainer.storage.files import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = fingerprint([p.read_text("utf-8") for p in sorted(Path(__file__).parent.rglob("*.py"))])


def kernel(function: Function) -> Function:
    """Compile once per machine, to code that releases the GIL and does not check its indices."""
    # numba names its cache files after the function and watches only that function's file, so
    # it would keep running the old code of a changed callee.
    function.__qualname__ += f"_{_SOURCES}"
    compiled: Any = njit(cache=True, nogil=True, error_model="numpy")(function)
    if compiled is not function:  # As it is under NUMBA_DISABLE_JIT.
        compiled._cache._cache_file = _CheckedFiles(compiled._cache._cache_file)
        compiled._cache.load_overload = partial(_load, compiled._cache)
    return cast(Function, compiled)


def _load(cache: Any, signature: object, context: object) -> object:
    """numba would first import all that it can compile, and SciPy: a second in each process."""
    rtsys.initialize(context)
    return cache._load_overload(signature, context)


class _CheckedFiles:
    """numba trusts its cache: an emptied file fails every run, and damaged machine code is run."""

    def __init__(self, files: IndexDataCacheFile) -> None:
        self._files = files
        self.flush: Callable[[], None] = files.flush

    def load(self, key: object) -> object:
        """None makes numba compile, and then `save`."""
        with suppress(Exception):  # Unpickling a damaged file raises nearly anything.
            if (sealed := self._files.load(key)) and is_whole([sealed]):
                saved_key, code = pickle.loads(sealed)
                # An index that was begun afresh gives the old files' names to other signatures.
                return code if saved_key == key else None
        return None

    def save(self, key: object, code: object) -> None:
        content = dumps((key, code))
        sealed = content + seal_of([content])
        with suppress(OSError):  # On a full disk, the next process compiles again.
            try:
                self._files.save(key, sealed)
            except Exception:  # It reads the index first.
                self.flush()
                self._files.save(key, sealed)
