"""Upkeep of the home folder."""

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from rewardtune.api.http.parameters import TheService
from rewardtune.search_service.schemas.upkeep import Garbage, GarbageRequest

router = APIRouter(tags=["upkeep"])
_TAR = "application/x-tar"


@router.get("/garbage")
def find_garbage(service: TheService) -> Garbage:
    """The checkpoints, logs and leftovers that no answer or active work needs. Changes nothing."""
    return service.find_garbage()


@router.post("/garbage/collect")
def collect_garbage(service: TheService, request: GarbageRequest) -> Garbage:
    """Remove items that `/garbage` listed, and return those removed. Every score stays."""
    return service.collect_garbage(request.ids)


@router.get("/backup", response_class=StreamingResponse, responses={200: {"content": {_TAR: {}}}})
def back_up(service: TheService) -> StreamingResponse:
    """The home folder, without its token and logs, as a tar archive. Work goes on meanwhile."""
    pieces = service.archive()
    # One that its caller abandons must end too, since nothing is deleted while it lasts.
    return StreamingResponse(pieces, media_type=_TAR, background=BackgroundTask(pieces.close))
