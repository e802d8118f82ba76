"""Launching searches, steering them, and reading them."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request

from rewardtune.api.http.examples import BUDGETS, SEARCHES, body_like
from rewardtune.api.http.owner_only import admitted
from rewardtune.api.http.parameters import ChangedAfter, Page, RequestKey, TheService, Wanted
from rewardtune.api.http.search_names import SearchId
from rewardtune.search_service.schemas.analysis import Analysis, Estimate
from rewardtune.search_service.schemas.requests import Budget, SearchRequest
from rewardtune.search_service.schemas.searches import Search, SearchRound
from rewardtune.search_service.store import searches
from rewardtune.search_service.supervision.work import Work
from rewardtune.search_service.views.analysis import analyse
from rewardtune.search_service.views.rounds import explained_rounds

router = APIRouter(prefix="/searches", tags=["searches"])


async def _admitted(
    call: Request, request: Annotated[SearchRequest, body_like(SEARCHES)]
) -> SearchRequest:
    return admitted(call, request)


SearchBody = Annotated[SearchRequest, Depends(_admitted)]
BudgetBody = Annotated[Budget, body_like(BUDGETS)]


@router.post("", status_code=201)
def launch_search(service: TheService, request: SearchBody, key: RequestKey = None) -> Search:
    """Returns at once. Poll the search until its status is neither `queued` nor `running`."""
    return get_search(service, service.coordinator.launch(request, key))


@router.post("/estimate")
def estimate_search(service: TheService, request: SearchBody) -> Estimate:
    """What a launch would cost. Changes nothing."""
    return service.estimate(request)


@router.get("")
def list_searches(
    service: TheService, page: Page, wanted: Wanted, changed_after: ChangedAfter = 0
) -> list[Search]:
    """The newest first."""
    with service.read() as reader:
        found, total = searches.page(reader.db, page.offset, page.limit, changed_after, wanted)
        return page.reply([reader.with_running(search) for search in found], total)


@router.get("/{search_id}")
def get_search(service: TheService, search_id: SearchId) -> Search:
    with service.read() as reader:
        return reader.search(search_id)


@router.get("/{search_id}/rounds")
def list_rounds(service: TheService, search_id: SearchId, page: Page) -> list[SearchRound]:
    """What the strategy asked for in each round, and what it decided."""
    with service.read() as reader:
        search = searches.get(reader.db, search_id)
        return page.reply(*explained_rounds(reader.db, search.id, page.offset, page.limit))


@router.get("/{search_id}/analysis")
def analyse_search(service: TheService, search_id: SearchId) -> Analysis:
    """The best-so-far curve and each weight's effect."""
    with service.read() as reader:
        return analyse(reader.db, searches.get(reader.db, search_id))


@router.post("/{search_id}/cancel")
def cancel_search(service: TheService, search_id: SearchId) -> Search:
    """Finished trials stay in the memo. A search that has already ended stays as it is."""
    service.coordinator.cancel(Work("search", search_id))
    return get_search(service, search_id)


@router.post("/{search_id}/resume")
def resume_search(service: TheService, search_id: SearchId) -> Search:
    """Go on with a cancelled or failed search."""
    service.coordinator.resume(search_id)
    return get_search(service, search_id)


@router.post("/{search_id}/retry")
def retry_failed_trials(service: TheService, search_id: SearchId) -> Search:
    """Run an ended search's failed trials again, and let the strategy decide anew."""
    service.coordinator.retry(search_id)
    return get_search(service, search_id)


@router.post("/{search_id}/extend")
def extend_search(service: TheService, search_id: SearchId, budget: BudgetBody) -> Search:
    """Raise an ended search's budget, or add a confirmation, and go on."""
    service.coordinator.extend(search_id, budget)
    return get_search(service, search_id)


@router.post("/{search_id}/extend/estimate")
def estimate_extension(service: TheService, search_id: SearchId, budget: BudgetBody) -> Estimate:
    """The trainings and time that extending would add, and the trials in all. Changes nothing."""
    return service.estimate_extension(search_id, budget)
