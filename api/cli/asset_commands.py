"""data add, data left-out and pretrain."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rewardtune.api.cli.options import AsJson, RecipeFile, Settings, Url, given, read_overrides
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.settings import ARCHITECTURES

app = Typer()
data = Typer(help="Add datasets.", no_args_is_help=True)
app.add_typer(data, name="data")


@data.command()
def add(
    name: str,
    path: Annotated[
        Path,
        Argument(help="A manifest, or a folder or file from R2Gen, Open-i, Kaggle or MIMIC-CXR."),
    ],
    images: Annotated[
        Path | None, Option(help="The folder of images, if they are not found beside PATH.")
    ] = None,
    reports: Annotated[
        Path | None, Option(help="MIMIC-CXR's report files: their folder or zip archive.")
    ] = None,
    features: Annotated[
        Path | None,
        Option(help="Your own, by study id: an .npz or .safetensors file, or a folder of .npy."),
    ] = None,
    preset: Annotated[str | None, Option(help=f"{', '.join(PRESETS)}; by default small.")] = None,
    sections: Annotated[
        str | None, Option(help="both (the default), findings or impression.")
    ] = None,
    punctuation: Annotated[str | None, Option(help="keep or strip full stops.")] = None,
    min_word_count: Annotated[
        int | None, Option(help="A word enters the vocabulary if training has it this often.")
    ] = None,
    split_seed: Annotated[int | None, Option(help="For a source that gives no split.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would be kept, and extract no features.")
    ] = False,
    recipe: RecipeFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Import studies and extract their features. Run it again to resume."""
    from rewardtune.api.cli.waiting import see_through
    from rewardtune.api.connection import connect
    from rewardtune.search_service.schemas.assets import DatasetRequest

    request = DatasetRequest(
        name=name,
        path=path.absolute(),
        images=images and images.absolute(),
        reports=reports and reports.absolute(),
        features=features and features.absolute(),
        recipe=read_overrides(recipe, settings),
        dry_run=dry_run,
        **given(preset=preset, sections=sections, punctuation=punctuation),
        **given(min_word_count=min_word_count, split_seed=split_seed),
    )
    with connect(url) as client:
        see_through(client, client.add_dataset(request), as_json)


@data.command("left-out")
def left_out(name: str, as_json: AsJson = False, url: Url = None) -> None:
    """List every study that an import or its dry run left out, and why."""
    from rewardtune.api.connection import connect

    with connect(url, trains=False) as client:
        studies = list(client.left_out(name))
    if as_json:
        print(json.dumps([each.model_dump() for each in studies]))
    else:
        for each in studies:
            print(f"{each.study}: {each.reason}: {each.detail}")


@app.command()
def pretrain(
    dataset: str,
    name: Annotated[str, Option(help="The name of the base.")],
    preset: Annotated[str | None, Option(help="By default the dataset's.")] = None,
    model: Annotated[
        str | None, Option(help=f"One of {', '.join(ARCHITECTURES)}. By default the first.")
    ] = None,
    recipe: RecipeFile = None,
    settings: Settings = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Train a base model with cross-entropy."""
    from rewardtune.api.cli.waiting import see_through
    from rewardtune.api.connection import connect
    from rewardtune.search_service.schemas.requests import BaseRequest

    request = BaseRequest(
        name=name,
        dataset=dataset,
        recipe=read_overrides(recipe, settings),
        **given(preset=preset, model=model),
    )
    with connect(url) as client:
        see_through(client, client.pretrain(request), as_json)
