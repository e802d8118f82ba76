"""Errors whose message is written for the user."""


class InputError(ValueError):
    """A file, name or setting that the user gave cannot be used. The message names the cause."""


class TrainingError(RuntimeError):
    """Training cannot go on, for instance because the loss is no longer finite."""


def why_unreadable(error: Exception) -> str:
    """The system's cause if it gave one. A decoder's speaks of its own workings."""
    return getattr(error, "strerror", None) or "it is damaged, cut short, or in an unknown format"
