"""How the metrics' inner loops are compiled."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

from trainer.files import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = fingerprint([p.read_text("utf-8") for p in sorted(Path(__file__).parent.rglob("*.py"))])


def kernel(function: Function) -> Function:
    """Compile once per machine, to code that releases the GIL and does not check its indices."""
    # numba names its cache files after the function and watches only that function's file, so
    # it would keep running the old code of a changed callee.
    function.__qualname__ += f"_{_SOURCES}"
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))
