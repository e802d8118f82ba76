"""A real server on two cores, with a synthetic dataset and a base, both named `phantoms`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rewardtune.trainer.importing.synthetic import draw_phantoms
from tests.support.server import Server


@contextmanager
def phantom_server(folder: Path) -> Iterator[Server]:
    draw_phantoms(folder / "phantoms", studies=200)
    server = Server(folder / "calm", cpus=2).start()
    try:
        server.add_phantoms(folder / "phantoms")
        yield server
    finally:
        server.stop()
