"""train, evaluate, generate and export."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rewardtune.api.cli.folders import NewFolder, unpack
from rewardtune.api.cli.options import (
    AsJson,
    RecipeFile,
    RunnerName,
    Settings,
    Url,
    assignments,
    comma_separated,
    given,
    read_overrides,
)
from rewardtune.trainer.errors import InputError

app = Typer()
ModelName = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="A base's name, a search's id or name for its winner, SEARCH/N, or a trial's key.",
    ),
]


@app.command()
def train(
    weights: Annotated[str, Option(metavar="bleu4=1,cider=2", help="Other rewards get 0.")],
    base: Annotated[str | None, Argument(help="The pretrained base to fine-tune.")] = None,
    runner: RunnerName = None,
    params: Annotated[
        list[str] | None,
        Option("--param", metavar="kl=0.04", help="An argument of your own trainer. Repeatable."),
    ] = None,
    seed: int = 0,
    confirm: Annotated[
        int | None, Option(metavar="K", help="Test them against all-ones with up to K seeds.")
    ] = None,
    recipe: RecipeFile = None,
    settings: Settings = None,
    name: Annotated[str | None, Option(help="A label for the training.")] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Train with the given reward weights, unless the memo already holds that trial."""
    from rewardtune.api.cli.waiting import see_through
    from rewardtune.api.connection import connect
    from rewardtune.search_service.schemas.requests import TrainRequest

    request = TrainRequest(
        **given(base=base, runner=runner, confirm=confirm, name=name),
        weights=assignments("--weights", comma_separated(weights) or []),
        param=assignments("--param", params or []),
        seed=seed,
        recipe=read_overrides(recipe, settings),
    )
    with connect(url) as client:
        see_through(client, client.train(request), as_json)


@app.command()
def evaluate(
    model: ModelName,
    against: Annotated[
        str | None, Option(metavar="MODEL", help="Another model, for a paired test of the two.")
    ] = None,
    split: Annotated[str | None, Option(help="val (the default), test or train.")] = None,
    beam: Annotated[int | None, Option(help="By default the one it was scored with.")] = None,
    reward: Annotated[list[str] | None, Option(help="A reward of your own to measure too.")] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Score a model with bootstrap intervals, against its base, a constant report and retrieval."""
    from rewardtune.api.cli.display import show
    from rewardtune.api.connection import connect
    from rewardtune.search_service.schemas.model_requests import EvaluateRequest

    request = EvaluateRequest(
        **given(model=model, against=against, split=split, beam=beam, reward=reward)
    )
    with connect(url, trains=False) as client:
        show(client.evaluate(request), as_json)


@app.command()
def generate(
    model: ModelName,
    frontal: Annotated[
        Path, Argument(help="An X-ray (PNG, JPEG or DICOM), or a folder or manifest of many.")
    ],
    lateral: Annotated[Path | None, Argument(help="The same study's second view.")] = None,
    images: Annotated[
        Path | None, Option(metavar="DIR", help="Where a manifest's images are.")
    ] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Write reports for X-rays. This is research software, not for diagnosis."""
    from rewardtune.api.cli.batch import write_batch
    from rewardtune.api.cli.display import show
    from rewardtune.api.connection import connect
    from rewardtune.trainer.importing.unreported import is_batch

    if is_batch(frontal) and lateral:
        raise InputError("A folder or a manifest names its own lateral views: give no LATERAL.")
    if images and not is_batch(frontal):
        raise InputError("--images: only for a folder or a manifest")
    with connect(url, trains=False) as client:
        if is_batch(frontal):
            write_batch(client, model, frontal, images, as_json)
        else:
            show(client.generate(model, frontal, lateral), as_json)


@app.command()
def export(
    model: ModelName,
    folder: NewFolder,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Write a model into a folder that `rewardtune.Generator` loads without the service."""
    done = f"Exported {model} to {folder}. Its README.md shows how to load it."
    unpack(lambda client: client.export_model(model), folder, url, as_json, done)
