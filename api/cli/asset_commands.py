"""data add and pretrain."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from api.cli.options import AsJson, RecipeFile, Settings, Url, given, read_overrides

app = Typer()
data = Typer(help="Add datasets.", no_args_is_help=True)
app.add_typer(data, name="data")


@data.command()
def add(
    name: str,
    path: Annotated[Path, Argument(help="A folder or an annotation file, in R2Gen's layout.")],
    images: Annotated[Path | None, Option(help="By default `images` beside the file.")] = None,
    preset: Annotated[str | None, Option(help="small (the default), paper or demo.")] = None,
    punctuation: Annotated[str | None, Option(help="keep or strip full stops.")] = None,
    recipe: RecipeFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Import studies and extract their features."""
    from api.cli.waiting import see_through
    from api.connection import connect
    from search_service.schemas.requests import DatasetRequest

    request = DatasetRequest(
        name=name,
        path=path.absolute(),
        images=images and images.absolute(),
        recipe=read_overrides(recipe, settings),
        **given(preset=preset, punctuation=punctuation),
    )
    with connect(url) as client:
        see_through(client, client.add_dataset(request), as_json)


@app.command()
def pretrain(
    dataset: str,
    name: Annotated[str, Option(help="The name of the base.")],
    preset: Annotated[str | None, Option(help="By default the dataset's.")] = None,
    model: Annotated[str | None, Option(help="m-linear.")] = None,
    recipe: RecipeFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Train a base model with cross-entropy."""
    from api.cli.waiting import see_through
    from api.connection import connect
    from search_service.schemas.requests import BaseRequest

    request = BaseRequest(
        name=name,
        dataset=dataset,
        recipe=read_overrides(recipe, settings),
        **given(preset=preset, model=model),
    )
    with connect(url) as client:
        see_through(client, client.pretrain(request), as_json)
