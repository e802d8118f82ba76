"""The machine, its metrics, the choices and data folders that it offers, and scoring text."""

from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from rewardtune.api.http.examples import PAIRS, body_like
from rewardtune.api.http.parameters import TheService
from rewardtune.search_service.models.text_scores import score_pairs
from rewardtune.search_service.schemas.assets import Resources, TextScores
from rewardtune.search_service.schemas.choices import Choices
from rewardtune.search_service.schemas.folders import Folder
from rewardtune.search_service.schemas.model_requests import ScoreRequest
from rewardtune.search_service.views.choices import list_choices
from rewardtune.search_service.views.folders import list_data_folders, list_folder

open_router = APIRouter(tags=["service"])
router = APIRouter(tags=["service"])


@open_router.get("/health")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/resources")
def get_resources(service: TheService) -> Resources:
    return service.resources()


@router.get("/choices")
def get_choices(service: TheService) -> Choices:
    """The strategies, rewards, objectives, presets, backbones and architectures on offer."""
    return list_choices(service.settings)


@router.get("/data-folders")
def get_data_folder(
    request: Request,
    path: Annotated[str, Query(description="If empty, the data folders are listed.")] = "",
    containing: Annotated[str, Query(description="Only names with this text, in any case.")] = "",
) -> Folder:
    """What a folder within the server's data folders holds, for choosing a dataset's paths."""
    allowed = request.app.state.data_folders
    return list_folder(allowed, Path(path), containing) if path else list_data_folders(allowed)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> PlainTextResponse:
    """The server's state, in the text format of Prometheus."""
    return PlainTextResponse(request.app.state.metrics.text(), media_type=CONTENT_TYPE_LATEST)


@router.post("/score")
def score(service: TheService, request: Annotated[ScoreRequest, body_like(PAIRS)]) -> TextScores:
    """The seven metrics, per pair and for the corpus, as pycocoevalcap gives them."""
    return service.scorer.call(partial(score_pairs, request))
