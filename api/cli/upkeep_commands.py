"""gc, backup, and the machines of a cluster."""

import json
import os
import socket
import sys
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option, Typer

from rewardtune.api.cli.options import AsJson, Url, given
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.files import atomic_path

if TYPE_CHECKING:
    from rewardtune.search_service.cluster.membership import NodeSpec
    from rewardtune.search_service.schemas.upkeep import Garbage

app = Typer()
cluster = Typer(no_args_is_help=True, help="Run a machine of a Ray cluster, until stopped.")
app.add_typer(cluster, name="cluster")


@app.command()
def gc(
    yes: Annotated[bool, Option("--yes", help="Remove without asking.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would be freed.")] = False,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Remove logs, and checkpoints that are no search's answer. Every score and report stays."""
    from rewardtune.api.connection import connect
    from rewardtune.search_service.schemas.upkeep import GarbageRequest

    with connect(url, trains=False) as client:
        garbage = client.garbage()
        if garbage.items and not dry_run:
            print(f"Would free {_described(garbage)}.", file=sys.stderr)
            if not yes:
                question = "A search that needs such a checkpoint trains it again. Remove them?"
                typer.confirm(question, abort=True, err=True)
            ids = [item.id for item in garbage.items]
            garbage = client.collect_garbage(GarbageRequest(ids=ids))
    verb = "Would free" if dry_run else "Freed"
    print(garbage.model_dump_json() if as_json else f"{verb} {_described(garbage)}.")


def _described(garbage: "Garbage") -> str:
    from rich.filesize import decimal

    count = Counter(item.kind for item in garbage.items)
    return (
        f"{decimal(garbage.bytes)} (checkpoints: {count['checkpoint']}, "
        f"folders of cancelled or failed work: {count['unfinished']}, "
        f"lists of imports that made no dataset: {count['import']}, "
        f"leftovers of deletions: {count['deleted']}, logs: {count['log']})"
    )


@app.command()
def backup(
    target: Annotated[Path, Argument(metavar="FILE.tar")], url: Url = None, as_json: AsJson = False
) -> None:
    """Copy the home folder into an archive. Work can go on meanwhile."""
    from rewardtune.api.connection import connect

    if target.exists():
        raise InputError(f"{target} exists. Name a new file, such as rewardtune.tar.")
    with connect(url, trains=False) as client, atomic_path(target) as partial:
        partial.touch(mode=0o600)
        with partial.open("wb") as file:
            file.writelines(client.backup())
    written = {"path": str(target.resolve()), "bytes": target.stat().st_size}
    print(json.dumps(written) if as_json else f"Wrote {target}. Unpacked, it is a home folder.")


@cluster.command()
def head(
    host: Annotated[str, Option(help="The name or address by which the others reach it.")],
    port: Annotated[int, Option(min=1, max=65535)] = 6379,
) -> None:
    """Run the head, which keeps track of the other machines and trains nothing."""
    from rewardtune.search_service.cluster.membership import NodeSpec

    _run_node(NodeSpec(cpus=0, host=host, port=port))


@cluster.command()
def join(
    address: Annotated[str, Argument(metavar="HEAD:PORT")],
    cpus: Annotated[int | None, Option(min=1, help="The cores to offer; by default all.")] = None,
) -> None:
    """Offer this machine's cores and GPUs to a cluster."""
    from rewardtune.search_service.cluster.membership import NodeSpec
    from rewardtune.search_service.settings import Settings

    settings = Settings(ray_address=address, **given(cpus=cpus))
    _run_node(NodeSpec(settings.cpus, head=settings.ray_address))


def _run_node(spec: "NodeSpec") -> None:
    from rewardtune.search_service.cluster.membership import TOKEN_VARIABLE, Cluster
    from rewardtune.search_service.errors import WorkFailedError
    from rewardtune.search_service.home import Home
    from rewardtune.search_service.settings import Settings

    if not os.environ.get(TOKEN_VARIABLE):
        raise InputError(
            f"Set {TOKEN_VARIABLE} to the same long secret on every machine. "
            "Without one, whoever reaches Ray's ports could run code on them."
        )
    log, lost = Home.open(Settings().home).log(f"ray-{socket.gethostname()}"), threading.Event()
    with closing(Cluster(spec, log, lost.set)) as node:
        try:
            print(f"In the cluster at {node.ensure_started().address}", flush=True)
            lost.wait()
        except KeyboardInterrupt:
            return
        except WorkFailedError as error:
            sys.exit(f"Error: {error}")
    sys.exit(f"Error: Ray has died, or has lost its head. See {log}.")
