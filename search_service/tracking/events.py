"""The structured log: a line of JSON for each event, with the ids of its search and trial."""

import json
import logging
from contextlib import suppress
from datetime import UTC, datetime
from logging.handlers import WatchedFileHandler
from pathlib import Path

LOGGER = logging.getLogger("rewardtune")


def log_event(event: str, **fields: object) -> None:
    """An event that has a `cause` is a warning."""
    fields = {name: value for name, value in fields.items() if value is not None}
    level = logging.WARNING if "cause" in fields else logging.INFO
    LOGGER.log(level, event, extra={"fields": fields})


class EventFile(WatchedFileHandler):
    """Takes the events until detached. Processes share the file, since each only appends."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        super().__init__(path, encoding="utf-8")
        LOGGER.setLevel(logging.INFO)
        LOGGER.addHandler(self)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname.lower(), "event": record.getMessage()}
        return json.dumps(head | getattr(record, "fields", {}))

    def detach(self) -> None:
        """Not in `close`, which any library that configures logging calls on every handler."""
        LOGGER.removeHandler(self)
        with suppress(OSError):  # A full disk has no room for the last events.
            self.close()
