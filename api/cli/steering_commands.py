"""cancel and resume, of a search, an import or a pretraining."""

from typing import Annotated, Literal

from typer import Argument, Typer

from rewardtune.api.cli.options import AsJson, Url
from rewardtune.trainer.errors import InputError

app = Typer()

Words = Annotated[list[str], Argument(metavar="SEARCH | base NAME | dataset NAME")]


def _named(words: list[str]) -> tuple[str, Literal["search", "base", "dataset"]]:
    match words:
        case [name]:
            return name, "search"
        case ["search" | "base" | "dataset" as kind, name]:
            return name, kind
    raise InputError("Give SEARCH, base NAME or dataset NAME. A name with spaces needs quotes.")


@app.command()
def cancel(words: Words, as_json: AsJson = False, url: Url = None) -> None:
    """Stop a search, a pretraining or an import. What it has finished is kept."""
    from rewardtune.api.cli.display import show
    from rewardtune.api.connection import connect

    name, kind = _named(words)
    with connect(url) as client:
        if kind == "search":
            show(client.cancel(name), as_json)
        else:
            asset = client.cancel_base(name) if kind == "base" else client.cancel_dataset(name)
            print(asset.model_dump_json() if as_json else f"The {kind} {name!r} is {asset.status}.")


@app.command()
def resume(words: Words, as_json: AsJson = False, url: Url = None) -> None:
    """Go on with a cancelled, failed or interrupted search, pretraining or import."""
    from rewardtune.api.cli.waiting import see_through
    from rewardtune.api.connection import connect

    name, kind = _named(words)
    with connect(url) as client:
        if kind == "base":
            see_through(client, client.resume_base(name), as_json)
        elif kind == "dataset":
            see_through(client, client.resume_dataset(name), as_json)
        else:
            see_through(client, client.resume(name), as_json)
