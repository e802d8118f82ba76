"""The machine, its metrics, and scoring text."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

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


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> PlainTextResponse:
    """The server's state, in the text format of Prometheus."""
    return PlainTextResponse(request.app.state.metrics.text(), media_type=CONTENT_TYPE_LATEST)


@router.post("/score")
def score(service: TheService, request: Annotated[ScoreRequest, body_like(PAIRS)]) -> TextScores:
    """The seven metrics, per pair and for the corpus, as pycocoevalcap gives them."""
    return service.scorer.call(partial(score_pairs, request))
