"""Datasets and bases."""

import io
from typing import Annotated

from fastapi import APIRouter, Query, Response

from api.http.examples import BASES, DATASETS, body_like
from api.http.parameters import Page, TheService
from search_service.errors import NotFoundError
from search_service.execution.work import Work
from search_service.schemas.assets import Base, Dataset
from search_service.schemas.requests import BaseRequest, DatasetRequest

router = APIRouter(tags=["datasets and bases"])
THUMBNAIL_SIDE = 512


@router.post("/datasets", status_code=201)
def add_dataset(
    service: TheService, request: Annotated[DatasetRequest, body_like(DATASETS)]
) -> Dataset:
    """Checks the annotation, then extracts features in the background."""
    service.coordinator.add_dataset(request)
    return get_dataset(service, request.name)


@router.get("/datasets")
def list_datasets(service: TheService, page: Page) -> list[Dataset]:
    with service.read() as reader:
        return page.cut(reader.assets(Dataset))


@router.get("/datasets/{name}")
def get_dataset(service: TheService, name: str) -> Dataset:
    with service.read() as reader:
        return reader.asset(Dataset, name)


@router.post("/datasets/{name}/cancel")
def cancel_import(service: TheService, name: str) -> Dataset:
    service.coordinator.cancel(Work("dataset", name))
    return get_dataset(service, name)


@router.get(
    "/datasets/{name}/image",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}},
)
def get_image(
    service: TheService, name: str, study: str, view: Annotated[int, Query(ge=0)] = 0
) -> Response:
    """One of a study's X-rays, scaled down. It is read from where it was when imported."""
    from PIL import Image, ImageOps

    with service.read() as reader:
        paths = reader.images(name, study)
    try:
        with Image.open(paths[view]) as image:
            grey = image.convert("F")
    except (IndexError, OSError):
        raise NotFoundError(
            f"View {view} of the study {study!r} is missing or unreadable."
        ) from None
    grey.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    # By the picture's own range, since 16-bit files seldom use all of theirs.
    scale = 255 / (grey.getextrema()[1] or 1)  # type: ignore[operator]
    png = io.BytesIO()
    ImageOps.grayscale(grey.point(lambda value: value * scale)).save(png, "PNG")
    return Response(png.getvalue(), media_type="image/png")


@router.post("/bases", status_code=201)
def pretrain(service: TheService, request: Annotated[BaseRequest, body_like(BASES)]) -> Base:
    """Pretrains with cross-entropy in the background."""
    service.coordinator.pretrain(request)
    return get_base(service, request.name)


@router.get("/bases")
def list_bases(service: TheService, page: Page) -> list[Base]:
    with service.read() as reader:
        return page.cut(reader.assets(Base))


@router.get("/bases/{name}")
def get_base(service: TheService, name: str) -> Base:
    with service.read() as reader:
        return reader.asset(Base, name)


@router.post("/bases/{name}/cancel")
def cancel_pretraining(service: TheService, name: str) -> Base:
    service.coordinator.cancel(Work("base", name))
    return get_base(service, name)
