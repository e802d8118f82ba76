"""search, and the commands that steer and read searches."""

import codecs
import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rewardtune.api.cli.job_commands import Command, Sbatch, Slurm, Version, sbatch_options
from rewardtune.api.cli.options import (
    AsJson,
    Confirm,
    MaxSeconds,
    MaxTrials,
    RecipeFile,
    RunnerName,
    SearchId,
    Settings,
    Url,
    given,
    read_overrides,
    read_text,
)
from rewardtune.api.cli.space_options import (
    AllowZero,
    Fixed,
    Front,
    MaxWeight,
    Metrics,
    Objective,
    RangeSteps,
    RealWeights,
    Require,
    choices,
    listed_assignments,
    space_fields,
)
from rewardtune.search_service.strategies.registry import DEFAULT_STRATEGY, STRATEGIES

app = Typer()
DryRun = Annotated[bool, Option("--dry-run", help="Only show what it would cost.")]


@app.command()
def search(
    base: Annotated[str | None, Argument(help="The pretrained base to fine-tune.")] = None,
    table: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Replay recorded scores instead of training.")
    ] = None,
    history: Annotated[
        Path | None,
        Option(metavar="FILE.csv", help="Runs made elsewhere, for guided to learn from."),
    ] = None,
    runner: RunnerName = None,
    command: Command = None,
    version: Version = None,
    slurm: Slurm = False,
    sbatch: Sbatch = None,
    external: Annotated[
        bool, Option("--external", help="Return at once: you run the trials, with ask and tell.")
    ] = False,
    memo: Annotated[
        str | None,
        Option(metavar="NAME", help="With --external: searches of one name share their trials."),
    ] = None,
    scale_free: Annotated[
        bool, Option("--scale-free", help="Only the weights' ratios matter to your trainer.")
    ] = False,
    strategy: Annotated[
        str | None, Option(help=f"{', '.join(STRATEGIES)}; by default {DEFAULT_STRATEGY}.")
    ] = None,
    blend: Annotated[
        bool, Option("--blend", help="Score blends of experts, and train only the best few.")
    ] = False,
    preview: Annotated[
        bool, Option("--preview", help="Let the preview guide, and train four combinations.")
    ] = False,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="Whose preview guides a trainer of your own.")
    ] = None,
    metrics: Metrics = None,
    max_weight: MaxWeight = None,
    allow_zero: AllowZero = False,
    weights: RealWeights = None,
    params: Annotated[
        list[str] | None,
        Option(
            "--param",
            metavar="kl=0,0.02",
            help="Another setting to search, spelled as a weight is, or as int:1..8. Repeatable.",
        ),
    ] = None,
    range_steps: RangeSteps = None,
    fixed: Fixed = None,
    baseline: Annotated[
        str | None,
        Option(metavar="bleu4=0.1,kl=0", help="The start, and what a verdict compares with."),
    ] = None,
    raw_baseline: Annotated[
        bool, Option("--raw-baseline", help="Its weights are for a sum of unscaled rewards.")
    ] = False,
    objective: Objective = None,
    require: Require = None,
    front: Front = None,
    parallel: Annotated[int | None, Option(metavar="N", help="Trials to run at once.")] = None,
    max_trials: MaxTrials = None,
    max_seconds: MaxSeconds = None,
    confirm: Confirm = None,
    cold: Annotated[
        bool, Option("--cold", help="Keep guided from learning from the memo.")
    ] = False,
    seed: Annotated[int, Option(help="Shared by all the search's trials.")] = 0,
    recipe: RecipeFile = None,
    settings: Settings = None,
    name: Annotated[str | None, Option(help="By which other commands find it.")] = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Find the best reward weights."""
    from rewardtune.api.cli.display import show
    from rewardtune.api.cli.waiting import see_through
    from rewardtune.api.connection import connect
    from rewardtune.search_service.schemas.requests import SearchRequest

    request = SearchRequest(
        **space_fields(
            metrics, max_weight, allow_zero, weights, range_steps, fixed, objective, require, front
        ),
        **given(
            base=base,
            runner=runner,
            table=table and read_text(table),
            history=history and read_text(history),
            strategy=strategy,
            blend=blend,
            command=command,
            version=version,
            slurm=slurm,
            sbatch=sbatch_options(sbatch),
            preview=preview,
            dataset=dataset,
            external=external,
            memo=memo,
            scale_free=scale_free,
            param=choices("--param", params),
            baseline=listed_assignments("--baseline", baseline),
            raw_baseline=raw_baseline,
            parallel=parallel,
            max_trials=max_trials,
            max_seconds=max_seconds,
            confirm=confirm,
            cold=cold,
            seed=seed,
            recipe=read_overrides(recipe, settings),
            name=name,
        ),
    )
    with connect(url, trains=not dry_run, launches=not (dry_run or external)) as client:
        if dry_run:
            show(client.estimate(request), as_json)
        else:
            see_through(client, client.launch(request), as_json)


@app.command()
def compare(
    search_ids: Annotated[list[str], Argument(metavar="SEARCH...")],
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Set searches side by side: what they found, paid, and would have cost alone."""
    from rewardtune.api.cli.display import show
    from rewardtune.api.connection import connect

    with connect(url, trains=False) as client:
        show(client.compare(search_ids), as_json)


@app.command("list")
def list_everything(
    text: Annotated[
        str, Argument(help="Only those with these words in their name, base, dataset or strategy.")
    ] = "",
    status: Annotated[str | None, Option(help="Only those that are, say, running.")] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """List datasets, bases and searches."""
    from pydantic_core import to_jsonable_python

    from rewardtune.api.cli.display import show_listing
    from rewardtune.api.connection import connect

    with connect(url, trains=False) as client:
        datasets, bases = client.datasets(text, status), client.bases(text, status)
        searches = list(client.searches(text, status))
    if as_json:
        listing = {"datasets": datasets, "bases": bases, "searches": searches}
        print(json.dumps(to_jsonable_python(listing)))
    elif datasets or bases or searches:
        show_listing(datasets, bases, searches)
    elif text or status:
        print("Nothing matches.")
    else:
        print("Nothing here yet. Try `rewardtune demo`, or `rewardtune data add NAME PATH`.")


@app.command("show")
def show_search(search_id: SearchId, as_json: AsJson = False, url: Url = None) -> None:
    """Show a search's result, or how far it has come."""
    from rewardtune.api.cli.display import show
    from rewardtune.api.connection import connect

    with connect(url, trains=False) as client:
        show(client.search(search_id), as_json)


@app.command()
def trials(search_id: SearchId, as_json: AsJson = False, url: Url = None) -> None:
    """Print all of a search's trials as CSV."""
    from rewardtune.api.connection import connect

    with connect(url, trains=False) as client:
        exported = client.export(search_id, "json" if as_json else "csv")
    # The mark that a download has for Excel would become part of a piped header's first name.
    sys.stdout.buffer.write(exported.removeprefix(codecs.BOM_UTF8))


@app.command()
def retry(search_id: SearchId, as_json: AsJson = False, url: Url = None) -> None:
    """Run a search's failed trials again."""
    from rewardtune.api.cli.waiting import see_through
    from rewardtune.api.connection import connect

    with connect(url) as client:
        see_through(client, client.retry(search_id), as_json)


@app.command()
def extend(
    search_id: SearchId,
    max_trials: MaxTrials = None,
    max_seconds: MaxSeconds = None,
    confirm: Confirm = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Raise an ended search's budget, or confirm its winner."""
    from rewardtune.api.cli.display import show
    from rewardtune.api.cli.waiting import see_through
    from rewardtune.api.connection import connect
    from rewardtune.search_service.schemas.requests import Budget

    budget = Budget(max_trials=max_trials, max_seconds=max_seconds, confirm=confirm)
    with connect(url, trains=not dry_run) as client:
        if dry_run:
            show(client.estimate_extension(search_id, budget), as_json)
        else:
            see_through(client, client.extend(search_id, budget), as_json)
