"""A search's trials, and the reports that they wrote."""

from typing import Annotated
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Query

from rewardtune.api.http.guard import PREFIX
from rewardtune.api.http.parameters import ChangedAfter, Page, TheService, TrialNumber
from rewardtune.api.http.search_names import SearchId
from rewardtune.search_service.processes.log_file import MOST_BYTES, SHOWN_BYTES, Log
from rewardtune.search_service.schemas.assets import Report
from rewardtune.search_service.schemas.searches import Trial, TrialDetail, TrialStatus
from rewardtune.search_service.store import history, searches

router = APIRouter(prefix="/searches/{search_id}/trials", tags=["trials"])
Sort = Annotated[
    str,
    Query(
        description="A field, `weights.NAME` or `validation.NAME`. A leading `-` sorts downwards.",
        examples=["-score"],
    ),
]


@router.get("")
def list_trials(
    service: TheService,
    search_id: SearchId,
    page: Page,
    changed_after: ChangedAfter = 0,
    sort: Sort = "number",
    status: TrialStatus | None = None,
) -> list[Trial]:
    """Each distinct trial once, by default in the order in which the search asked."""
    with service.read() as reader:
        search = searches.get(reader.db, search_id)
        return page.reply(
            *history.trial_page(
                reader.db, search.id, page.offset, page.limit, changed_after, sort, status
            )
        )


@router.get("/{number}")
def get_trial(service: TheService, search_id: SearchId, number: TrialNumber) -> TrialDetail:
    with service.read() as reader:
        return reader.trial(search_id, number)


@router.get("/{number}/log")
def get_trial_log(
    service: TheService,
    search_id: SearchId,
    number: TrialNumber,
    last_bytes: Annotated[int, Query(ge=1, le=MOST_BYTES)] = SHOWN_BYTES,
) -> Log:
    """The end of what the trial has printed, in all its attempts. Of SCST, its tracebacks."""
    with service.read() as reader:
        return reader.trial_log(search_id, number, last_bytes)


@router.get("/{number}/reports")
def list_reports(
    service: TheService, search_id: SearchId, number: TrialNumber, page: Page
) -> list[Report]:
    """What the trial wrote for the validation studies. Tables and most blends have none."""
    with service.read() as reader:
        search = searches.get(reader.db, search_id)
        written = page.cut(reader.reports(search, number))
        dataset = search.plan.training.dataset if search.plan.training else ""
        route = f"{PREFIX}/datasets/{quote(dataset)}/image"
        return [
            Report(
                **vars(report),
                images=[
                    f"{route}?{urlencode({'study': report.study, 'view': view})}"
                    for view in range(len(reader.images(dataset, report.study)))
                ],
            )
            for report in written
        ]
