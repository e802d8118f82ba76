"""The machine, and scoring text."""

from typing import Annotated

from fastapi import APIRouter

from api.http.examples import PAIRS, body_like
from api.http.parameters import TheService
from search_service.schemas.assets import Resources, TextScores
from search_service.schemas.requests import ScoreRequest
from search_service.scoring import score_pairs

open_router = APIRouter(tags=["service"])
router = APIRouter(tags=["service"])


@open_router.get("/health")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/resources")
def get_resources(service: TheService) -> Resources:
    return service.resources()


@router.post("/score")
def score(request: Annotated[ScoreRequest, body_like(PAIRS)]) -> TextScores:
    """The seven metrics, per pair and for the corpus, as pycocoevalcap gives them."""
    return score_pairs(request)
