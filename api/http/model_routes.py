"""Training one model and using any: writing reports, evaluating, exporting."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Annotated

from fastapi import APIRouter, File, Form, Query, Request, UploadFile
from fastapi.responses import StreamingResponse

from rewardtune.api.http.examples import PAIRS, body_like
from rewardtune.api.http.owner_only import admitted
from rewardtune.api.http.parameters import Page, RequestKey, TheService
from rewardtune.api.http.search_routes import launch_search
from rewardtune.search_service.models.archive import exported_files, write_archive
from rewardtune.search_service.models.finding import find_model
from rewardtune.search_service.models.scores import evaluate_model, plan_scoring
from rewardtune.search_service.models.text_scores import compare_pairs
from rewardtune.search_service.models.writer import write_report
from rewardtune.search_service.planning.own_trainers import list_trainers
from rewardtune.search_service.schemas.fields import ModelName, refuse_other_names
from rewardtune.search_service.schemas.model_requests import EvaluateRequest, PairedScoreRequest
from rewardtune.search_service.schemas.models import GeneratedReport, ModelEvaluation
from rewardtune.search_service.schemas.requests import TrainRequest
from rewardtune.search_service.schemas.runners import RegisteredRunner
from rewardtune.search_service.schemas.searches import Search
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.results import PairedTest

router = APIRouter(tags=["models"])
_CHUNK_BYTES = 2**20
_TRAININGS = {
    "A longer recipe": {"base": "iu", "weights": {"bleu4": 1, "cider": 2}, "recipe": {"steps": 200}}
}
_EVALUATIONS = {"A base on the test split": {"model": "iu", "split": "test"}}
_PAIRED = {
    name: body | {"against": ["no acute disease ."] * len(body["pairs"])}
    for name, body in PAIRS.items()
}


@router.post("/train", status_code=201)
def train(
    service: TheService,
    call: Request,
    request: Annotated[TrainRequest, body_like(_TRAININGS)],
    key: RequestKey = None,
) -> Search:
    """One memoised trial, as a search of one point. Returns at once."""
    if request.base is not None:
        refuse_other_names("weights", request.weights, service.settings.reward_names)
    return launch_search(service, admitted(call, request.as_search()), key)


@router.get("/runners")
def list_runners(service: TheService, page: Page) -> list[RegisteredRunner]:
    """The trainers of your own that the setting `runners` registers."""
    return page.cut(list_trainers(service.settings))


@router.post("/generate")
def generate(
    service: TheService,
    model: Annotated[ModelName, Form()],
    frontal: Annotated[UploadFile, File(description="PNG, JPEG or DICOM.")],
    lateral: Annotated[UploadFile | None, File()] = None,
) -> GeneratedReport:
    """A report for one study. Research software, not for diagnosis. The images are not kept."""
    with service.read() as reader:
        found = find_model(reader.db, reader.home, model)
    uploads = {"frontal": frontal, **({"lateral": lateral} if lateral else {})}
    with tempfile.TemporaryDirectory() as folder:
        for view, upload in uploads.items():
            with Path(folder, view).open("wb") as file:
                shutil.copyfileobj(upload.file, file)
        try:
            views = [Path(folder, view) for view in uploads]
            return write_report(service.writer, service.home, found, views)
        except InputError as error:
            message = str(error)
            for view, upload in uploads.items():
                if (kept_at := str(Path(folder, view))) in message:
                    message = f"{view}: {message.replace(kept_at, upload.filename or view)}"
            raise InputError(message) from None


@router.post("/evaluate")
def evaluate(
    service: TheService, request: Annotated[EvaluateRequest, body_like(_EVALUATIONS)]
) -> ModelEvaluation:
    """Answers once the split is scored. What a search has already measured is reused."""
    with service.read() as reader:
        scoring = plan_scoring(reader.db, reader.home, service.settings, request)
    return service.evaluator.call(partial(evaluate_model, scoring))


@router.post("/score/paired")
def score_paired(
    service: TheService, request: Annotated[PairedScoreRequest, body_like(_PAIRED)]
) -> PairedTest:
    """Two candidates for each reference: their metrics, and each difference's interval and p."""
    return service.scorer.call(partial(compare_pairs, request))


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": {}}}},
)
def export_model(service: TheService, model: Annotated[ModelName, Query()]) -> StreamingResponse:
    """A zip archive of a folder that `rewardtune.Generator.load` reads."""
    with service.read() as reader:
        files = exported_files(reader.db, reader.home, model)
    archive = tempfile.TemporaryFile()  # noqa: SIM115 (it outlives the route)
    write_archive(files, archive)
    return StreamingResponse(_chunks(archive), media_type="application/zip")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
