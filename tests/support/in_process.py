"""Commands and the client in the test's own process, for where the process is not the subject."""

import os
import sys
from contextlib import contextmanager
from subprocess import CompletedProcess
from unittest import mock

import pytest
from typer.testing import CliRunner

from rewardtune.api.cli import main
from rewardtune.api.connection import connect
from tests.support.server import environment


def call(home, *arguments, **settings):
    """As `run`, less a second of imports."""
    words = ["rewardtune", *map(str, arguments)]
    with (
        mock.patch.dict(os.environ, environment(home, **settings), clear=True),
        mock.patch.object(sys, "argv", words),
        # Signal handlers and the collector's settings would outlast the command.
        mock.patch.multiple(main, signal=mock.DEFAULT, gc=mock.DEFAULT),
        CliRunner().isolation() as (stdout, stderr, *_),
    ):
        try:
            main.main()
        except SystemExit as end:
            code = end.code
        if isinstance(code, str):  # As the interpreter treats it.
            print(code, file=sys.stderr)
            code = 1
        sys.stdout.flush()
        sys.stderr.flush()
        return CompletedProcess(words, code, stdout.getvalue().decode(), stderr.getvalue().decode())


@contextmanager
def opened(home):
    """A client that reads a home folder which has no server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REWARDTUNE_HOME", str(home))
        with connect(trains=False) as client:
            patch.undo()
            yield client
