"""Comparisons, and whole searches, as JSON or CSV."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from api.http.parameters import TheService
from search_service.comparison import compare
from search_service.schemas.analysis import Comparison
from search_service.schemas.searches import SearchExport
from search_service.store import history, searches
from trainer.errors import InputError

router = APIRouter(tags=["comparison and export"])
Format = Annotated[Literal["json", "csv"], Query(alias="format")]
MAX_COMPARED = 50
_ALSO_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}


@router.get("/comparison", response_model=Comparison, responses=_ALSO_CSV)
def compare_searches(
    service: TheService,
    ids: Annotated[str, Query(description="Search ids, separated by commas.")],
    file_format: Format = "json",
) -> Comparison | Response:
    search_ids = ids.replace(",", " ").split()
    if not 1 <= len(search_ids) <= MAX_COMPARED:
        raise InputError(f"ids: give 1 to {MAX_COMPARED} search ids, separated by commas")
    with service.read() as reader:
        comparison = compare(reader.db, search_ids)
    if file_format == "csv":
        return _csv(search.model_dump(exclude={"curve", "plan"}) for search in comparison.searches)
    return comparison


@router.get("/searches/{search_id}/export", response_model=SearchExport, responses=_ALSO_CSV)
def export_search(
    service: TheService, search_id: str, file_format: Format = "json"
) -> SearchExport | Response:
    """The search with all its trials. As CSV, a row per trial."""
    with service.read() as reader:
        search = searches.get(reader.db, search_id)
        trials = history.trials_of(reader.db, search_id)
    if file_format == "csv":
        return _csv(trial.model_dump(exclude={"revision"}) for trial in trials)
    return SearchExport(search=search, trials=trials)


def _csv(documents: Iterable[Mapping[str, Any]]) -> Response:
    rows = [_flat(document) for document in documents]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    # Where a row lacks a whole group, such as `validation`, the group's own columns stay empty.
    groups = {column[:i] for column in columns for i, sign in enumerate(column) if sign == "."}
    # A user's weight may be named `a` beside one named `a.b`.
    groups -= {column for row in rows for column, value in row.items() if value is not None}
    columns = [column for column in columns if column not in groups]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)
    # The byte-order mark is what tells Excel that the file is UTF-8.
    return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv")


def _flat(document: Mapping[str, Any]) -> dict[str, object]:
    row: dict[str, object] = {}
    for name, value in document.items():
        if isinstance(value, dict):
            row.update(_flat({f"{name}.{member}": inner for member, inner in value.items()}))
        else:
            row[name] = value
    return row


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
