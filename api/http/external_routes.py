"""Ask and tell, for searches whose trials the user runs."""

from fastapi import APIRouter

from rewardtune.api.http.parameters import TheService, TrialNumber
from rewardtune.api.http.search_names import SearchId
from rewardtune.search_service.schemas.external import Asked, AskRequest, TellRequest
from rewardtune.search_service.schemas.searches import Search

router = APIRouter(prefix="/searches/{search_id}", tags=["ask and tell"])


@router.post("/ask")
def ask_for_trials(
    service: TheService, search_id: SearchId, request: AskRequest | None = None
) -> list[Asked]:
    """Empty when nothing is wanted: the search has ended, or waits for results."""
    return service.external(search_id).ask(request or AskRequest())


@router.post("/trials/{number}/tell")
def tell_result(
    service: TheService, search_id: SearchId, number: TrialNumber, request: TellRequest
) -> Search:
    """In any order. Telling the same again changes nothing."""
    service.external(search_id).tell(number, request)
    with service.read() as reader:
        return reader.search(search_id)
