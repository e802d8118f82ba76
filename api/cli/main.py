"""The `rewardtune` command."""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

from rewardtune.api.cli import (
    asset_commands,
    external_commands,
    housekeeping_commands,
    job_commands,
    label_commands,
    model_commands,
    preview_commands,
    report_commands,
    search_commands,
    service_commands,
    steering_commands,
    upkeep_commands,
)
from rewardtune.api.cli.options import URL_VARIABLE, Url

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"rewardtune {version('rewardtune')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    url: Url = None,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the reward weights for self-critical training of a chest X-ray report generator."""
    if url:
        os.environ[URL_VARIABLE] = url


for commands in (
    service_commands,
    label_commands,
    asset_commands,
    preview_commands,
    search_commands,
    steering_commands,
    external_commands,
    job_commands,
    model_commands,
    housekeeping_commands,
    report_commands,
    upkeep_commands,
):
    app.add_typer(commands.app)


def main() -> None:
    # Imports make many objects and little garbage. Looking for it would be a fifth of a command.
    gc.set_threshold(100_000)
    # SIGTERM unwinds as Ctrl-C does, so that a command's own work is recorded as cancelled.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # not under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        app()
    except Exception as error:
        sys.exit(f"Error: {_explain(error)}")
    finally:
        gc.freeze()  # Nor need the exit look.


def _explain(error: Exception) -> str:
    """Raises again an error that is not the user's to mend."""
    from httpx import InvalidURL
    from pydantic import ValidationError

    from rewardtune.api.client import ApiError
    from rewardtune.search_service.errors import ConflictError, describe_invalid
    from rewardtune.trainer.errors import InputError

    if isinstance(error, ValidationError):
        return describe_invalid(error.errors())
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, InvalidURL):
        return f"--url: {error}"
    if isinstance(error, ApiError | ConflictError | InputError):
        return str(error)
    raise error
