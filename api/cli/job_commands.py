"""The options that make a command the trainer, and `log`."""

from typing import Annotated

from typer import Option, Typer

from rewardtune.api.cli.options import AsJson, SearchId, Url
from rewardtune.trainer.errors import InputError

app = Typer()

Command = Annotated[
    str | None,
    Option(
        metavar="'python train.py --cider {cider} --seed {seed}'",
        help="Your own script, in place of BASE. It writes JSON metrics to $REWARDTUNE_RESULT.",
    ),
]
Version = Annotated[
    str | None, Option(help="Of the command. Raise it when its code or data change.")
]
Slurm = Annotated[bool, Option("--slurm", help="Submit each trial of the command to SLURM.")]
Sbatch = Annotated[
    list[str] | None,
    Option(metavar="gres=gpu:1", help="A long option of sbatch, for every job. Repeatable."),
]


def sbatch_options(items: list[str] | None) -> dict[str, str]:
    """One without a value, such as `exclusive`, is a flag."""
    options = dict(item.removeprefix("--").partition("=")[::2] for item in items or [])
    if len(options) < len(items or []):
        raise InputError("--sbatch: an option is given twice")
    return options


@app.command()
def log(search_id: SearchId, trial: int, as_json: AsJson = False, url: Url = None) -> None:
    """Print what a trial has printed so far, or the traceback of a failed training."""
    from rewardtune.api.connection import connect
    from rewardtune.search_service.processes.log_file import MOST_BYTES

    with connect(url, trains=False) as client:
        found = client.trial_log(search_id, trial, MOST_BYTES)
    print(found.model_dump_json() + "\n" if as_json else found.text, end="")
