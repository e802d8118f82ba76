"""report and rerun."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option, Typer

from rewardtune.api.cli.folders import NewFolder, unpack
from rewardtune.api.cli.options import AsJson, SearchId, Url, given, read_text
from rewardtune.trainer.errors import InputError

app = Typer()

_REACHING_OWN_CODE = {"runner", "param", "baseline", "sbatch"} | {
    f"command{part}" for part in ("", "_folder", "_path")
}


@app.command()
def report(
    search_id: SearchId, folder: NewFolder, as_json: AsJson = False, url: Url = None
) -> None:
    """Write tables, figures, a methods paragraph and a record of a search, for a paper."""
    done = f"Wrote the report into {folder}. report.md and report.tex each show all of it."
    unpack(lambda client: client.report(search_id), folder, url, as_json, done)


@app.command()
def rerun(
    record_file: Annotated[Path, Argument(metavar="RECORD", help="A report's record.json.")],
    base: Annotated[str | None, Option(help="If the base has another name here.")] = None,
    yes: Annotated[bool, Option("--yes", help="Run the record's own trainer unasked.")] = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Run the search of a report's record again, and say whether it comes out the same."""
    from pydantic import ValidationError

    from rewardtune.api.cli.waiting import see_through
    from rewardtune.api.connection import connect
    from rewardtune.search_service.errors import describe_invalid
    from rewardtune.search_service.schemas.record import SearchRecord
    from rewardtune.search_service.schemas.requests import SearchRequest

    try:
        record = SearchRecord.model_validate_json(read_text(record_file))
    except ValidationError as error:
        cause = describe_invalid(error.errors(), most=1)
        raise InputError(f"{record_file} is not a report's record: {cause}") from None
    # Unnamed, so that the name still stands for one search.
    request = SearchRequest(**record.request | given(base=base) | {"name": None})
    # A record is often somebody else's.
    if (request.command or request.runner) and not yes:
        what = request.model_dump(include=_REACHING_OWN_CODE, exclude_defaults=True)
        typer.confirm(f"The record would run {what!a}. Go on?", abort=True, err=True)
    with connect(url) as client:
        search = client.launch(request)
        see_through(client, search, as_json)
        if (search := client.search(search.id)).status == "finished":
            differences = record.differences(search, client.trials(search.id))
            outcome = "differs from" if differences else "has the trials, scores and winner of"
            file = sys.stderr if as_json else sys.stdout
            print(f"\nThe rerun {outcome} the record.", *differences, file=file)
            if search.cost.reused:
                print("What the memo already had was not trained again.", file=file)
            if differences:
                raise typer.Exit(1)
