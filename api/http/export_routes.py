"""Comparisons, and whole searches, as JSON or CSV; and a search's report."""

import csv
import io
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from rewardtune.api.http.parameters import TheService
from rewardtune.api.http.search_names import SearchId
from rewardtune.search_service.report.facts import gather_facts
from rewardtune.search_service.report.files import report_archive
from rewardtune.search_service.schemas.analysis import Comparison
from rewardtune.search_service.schemas.searches import SearchExport
from rewardtune.search_service.store import history
from rewardtune.search_service.views.comparison import compare
from rewardtune.trainer.errors import InputError

router = APIRouter(tags=["comparison and export"])
Format = Annotated[Literal["json", "csv"], Query(alias="format")]
MAX_COMPARED = 50
_ALSO_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}


@router.get("/comparison", response_model=Comparison, responses=_ALSO_CSV)
def compare_searches(
    service: TheService,
    ids: Annotated[str, Query(description="Searches, by id or name, as one row of CSV.")],
    file_format: Format = "json",
) -> Comparison | Response:
    search_ids = _searches_in(ids)
    if not 1 <= len(search_ids) <= MAX_COMPARED:
        raise InputError(f"ids: give 1 to {MAX_COMPARED} search ids, separated by commas")
    with service.read() as reader:
        comparison = compare(reader.db, search_ids)
    if file_format == "csv":
        return _csv(search.model_dump(exclude={"curve", "plan"}) for search in comparison.searches)
    return comparison


@router.get("/searches/{search_id}/export", response_model=SearchExport, responses=_ALSO_CSV)
def export_search(
    service: TheService, search_id: SearchId, file_format: Format = "json"
) -> SearchExport | Response:
    """The search with all its trials. As CSV, a row per trial."""
    with service.read() as reader:
        search = reader.search(search_id)
        trials = history.each_trial(reader.db, search_id)
        if file_format == "csv":
            return _csv(trial.model_dump(exclude={"revision"}) for trial in trials)
        return SearchExport(search=search, trials=list(trials))


@router.get(
    "/searches/{search_id}/report",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}},
)
def report_search(service: TheService, search_id: SearchId) -> Response:
    """A zip archive for a paper: tables, figures, a methods paragraph, and a record to rerun."""
    with service.read() as reader:
        facts = gather_facts(reader, search_id)
    archive = service.reporter.call(partial(report_archive, facts))
    return Response(archive, media_type="application/zip")


def _searches_in(row: str) -> list[str]:
    """A name may hold spaces, and within quotes commas."""
    cells = next(csv.reader([" ".join(row.splitlines())], skipinitialspace=True), [])
    return list(filter(None, cells))


def _csv(documents: Iterable[Mapping[str, Any]]) -> Response:
    # A row keeps only its values, under one of the few layouts that the rows have.
    layouts: dict[tuple[str, ...], tuple[str, ...]] = {}
    rows, filled = [], set[str]()
    for row in map(_flat, documents):
        rows.append((layouts.setdefault(tuple(row), tuple(row)), tuple(row.values())))
        filled.update(column for column, value in row.items() if value is not None)
    columns = list(dict.fromkeys(column for layout in layouts for column in layout))
    # Where a row lacks a whole group, such as `validation`, the group's own columns stay empty.
    groups = {column[:i] for column in columns for i, sign in enumerate(column) if sign == "."}
    # A user's weight may be named `a` beside one named `a.b`.
    columns = [column for column in columns if column not in groups or column in filled]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows(map(dict(zip(*row, strict=True)).get, columns) for row in rows)
    # The byte-order mark is what tells Excel that the file is UTF-8.
    return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv")


def _flat(document: Mapping[str, Any], prefix: str = "") -> dict[str, object]:
    row: dict[str, object] = {}
    for name, value in document.items():
        if isinstance(value, dict):
            row |= _flat(value, f"{prefix}{name}.")
        else:
            value = "; ".join(value) if name == "unmet" else value
            row[prefix + name] = _inert(value) if isinstance(value, str) else value
    return row


def _inert(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
