"""The service's errors, and how any error is put to the user."""

from collections.abc import Iterable, Mapping
from typing import Any

from rewardtune.trainer.errors import InputError, TrainingError


class NotFoundError(LookupError):
    """Nothing has the name or id that was given."""


class ConflictError(RuntimeError):
    """The request is well formed, but the present state does not allow it."""


class OtherHostError(ConflictError):
    """Another host has the home folder's database open."""


class DiskFullError(ConflictError):
    """The database has no room to grow."""


class WorkFailedError(RuntimeError):
    """Work that was handed to another process failed. The message is the cause."""


class WorkerLostError(WorkFailedError):
    """The process died or hung before it could answer, so another attempt may succeed."""

    def after(self, attempts: int) -> WorkFailedError:
        return WorkFailedError(f"{self} Attempts: {attempts}.")


EXPLAINED = (InputError, TrainingError, ConflictError, WorkFailedError)

# By the type of pydantic's error, whose own words are for programmers.
_CAUSES = {
    "missing": "it must be given",
    "extra_forbidden": "there is no such field",
    "greater_than": "it must be above {gt:.12g}",
    "greater_than_equal": "it must be at least {ge:.12g}",
    "less_than_equal": "it must be at most {le:.12g}",
    "too_short": "give at least {min_length}",
    "too_long": "give at most {max_length}",
    "string_too_short": "it must not be empty",
    "string_too_long": "it must have at most {max_length} characters",
    "string_pattern_mismatch": "it must match the pattern {pattern}",
    "literal_error": "choose {expected}",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "it must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "it must be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "it must be true or false"),
}


def describe_invalid(problems: Iterable[Mapping[str, Any]], most: int = 5) -> str:
    """Pydantic's errors as one line that names each field and its fault."""
    lines = []
    for problem in list(problems)[:most]:
        field = ".".join(str(part) for part in problem["loc"] if part not in ("body", "[key]"))
        cause = _cause(problem)
        lines.append(f"{field}: {cause}" if field else cause)
    return "; ".join(lines)


def _cause(problem: Mapping[str, Any]) -> str:
    if own := _CAUSES.get(problem["type"]):
        return own.format_map(problem.get("ctx", {}))
    # The rest are our validators' words, or say what a value should be.
    message: str = problem["msg"].removeprefix("Value error, ")
    return message.replace("Input should be", "it must be").replace("a valid ", "a ")


def describe_failure(error: BaseException) -> str:
    """Our own messages stand alone. Others' make sense only beside the name of their type."""
    if isinstance(error, EXPLAINED):
        return str(error)
    if isinstance(error, MemoryError):  # which often has no message
        return f"Out of memory. {error}".strip()
    return f"{type(error).__name__}: {error}"
