"""rename and delete."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option, Typer

from rewardtune.api.cli.options import AsJson, Url
from rewardtune.trainer.errors import InputError

if TYPE_CHECKING:
    from rewardtune.search_service.schemas.upkeep import Deletion

app = Typer()


class _Kind(StrEnum):
    SEARCH = "search"
    BASE = "base"
    DATASET = "dataset"


Kind = Annotated[_Kind, Argument(metavar="search|base|dataset")]
Name = Annotated[str, Argument(help="For a search, also its id or the start of its id.")]


@app.command()
def rename(kind: Kind, name: Name, new_name: str, as_json: AsJson = False, url: Url = None) -> None:
    """Rename a search, base or dataset. What was made from it follows."""
    from rewardtune.api.connection import connect

    with connect(url) as client:
        renamed = client.rename(kind.value, name, new_name)
    print(renamed.model_dump_json() if as_json else f"Renamed the {kind} {name!r} to {new_name!r}.")


@app.command()
def delete(
    kind: Kind,
    name: Name,
    yes: Annotated[bool, Option("--yes", help="Delete without asking.")] = False,
    checkpoints: Annotated[
        bool, Option("--checkpoints", help="Also remove the models that only this search has.")
    ] = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Delete a search, base or dataset. The memo and your own files stay."""
    from rich.filesize import decimal

    from rewardtune.api.connection import connect

    if checkpoints and kind.value != "search":
        raise InputError("--checkpoints: only for a search")
    # Apart, so that a question that waits for its answer keeps no other command from training.
    with connect(url, trains=False) as client:
        foreseen = client.foresee_deletion(kind.value, name)
    print(_described(foreseen, checkpoints), file=sys.stderr)
    if not yes:
        if not (sys.stdin and sys.stdin.isatty()):
            raise InputError("Nothing was deleted: there is no terminal to ask in. Give --yes.")
        typer.confirm("Delete it?", abort=True, err=True)
    with connect(url) as client:
        done = client.delete(kind.value, foreseen.name, checkpoints)
    freed = decimal(done.bytes + done.checkpoints.bytes * checkpoints)
    print(done.model_dump_json() if as_json else f"Deleted the {done.title}, and freed {freed}.")


def _described(deletion: "Deletion", with_checkpoints: bool) -> str:
    from rich.filesize import decimal

    goes, stays, spare = [*deletion.goes], [*deletion.stays], deletion.checkpoints
    if spare.items:
        models = (
            f"the checkpoints that no other search has ({len(spare.items)}, {decimal(spare.bytes)})"
        )
        if with_checkpoints:
            goes.append(models)
        else:
            stays.append(f"{models}, until `gc`. --checkpoints removes them too")
    size = decimal(deletion.bytes + spare.bytes * with_checkpoints)
    lines = [f"Deleting the {deletion.title} frees {size}."]
    for heading, items in (("This goes:", goes), ("This stays:", stays)):
        lines += [heading, *(f"  {item}" for item in items)] if items else []
    return "\n".join(lines)
