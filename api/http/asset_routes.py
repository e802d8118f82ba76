"""Datasets and bases."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query, Response

from rewardtune.api.http.examples import BASES, DATASETS, body_like
from rewardtune.api.http.parameters import CallersReach, Page, RequestKey, TheService, Wanted
from rewardtune.search_service.errors import ConflictError, NotFoundError
from rewardtune.search_service.schemas.assets import Base, Dataset, DatasetRequest, LeftOutStudy
from rewardtune.search_service.schemas.requests import BaseRequest
from rewardtune.search_service.store.assets import is_listed
from rewardtune.search_service.supervision.work import Work
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.importing.provenance import read_left_out
from rewardtune.trainer.storage.allowed_paths import AllowedPaths

router = APIRouter(tags=["datasets and bases"])
THUMBNAIL_SIDE = 512


@router.post("/datasets", status_code=201)
def add_dataset(
    service: TheService,
    allowed: CallersReach,
    request: Annotated[DatasetRequest, body_like(DATASETS)],
    key: RequestKey = None,
) -> Dataset:
    """Recognises the layout, then imports in the background. A dry run is polled likewise."""
    return get_dataset(service, service.coordinator.add_dataset(request, allowed, key))


@router.get("/datasets")
def list_datasets(service: TheService, page: Page, wanted: Wanted) -> list[Dataset]:
    with service.read() as reader:
        return page.cut(list(filter(wanted.admits, filter(is_listed, reader.assets(Dataset)))))


@router.get("/datasets/{name}")
def get_dataset(service: TheService, name: str) -> Dataset:
    with service.read() as reader:
        return reader.asset(Dataset, name)


@router.get("/datasets/{name}/left-out")
def list_left_out(service: TheService, name: str, page: Page) -> list[LeftOutStudy]:
    """Every study that the import or its dry run left out."""
    dataset = get_dataset(service, name)
    if dataset.report is None:
        raise ConflictError(f"The dataset {name!r} is not ready: it is {dataset.status}.")
    studies = read_left_out(service.home.imported(name), page.offset, page.offset + page.limit)
    total = sum(dataset.report.left_out.values())
    return page.reply([LeftOutStudy(**asdict(study)) for study in studies], total)


@router.post("/datasets/{name}/cancel")
def cancel_import(service: TheService, name: str) -> Dataset:
    service.coordinator.cancel(Work("dataset", name))
    return get_dataset(service, name)


@router.post("/datasets/{name}/resume")
def resume_import(service: TheService, name: str) -> Dataset:
    """Go on with a cancelled or failed one."""
    service.coordinator.resume_preparation(Work("dataset", name))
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
    from rewardtune.trainer.data.images import thumbnail

    with service.read() as reader:
        paths = reader.images(name, study)
        allowed = AllowedPaths(reader.asset(Dataset, name).data_folders)
    try:
        return Response(
            thumbnail(allowed.admit(paths[view]), THUMBNAIL_SIDE), media_type="image/png"
        )
    except (IndexError, InputError):
        raise NotFoundError(
            f"View {view} of the study {study!r} is missing or unreadable."
        ) from None


@router.post("/bases", status_code=201)
def pretrain(
    service: TheService, request: Annotated[BaseRequest, body_like(BASES)], key: RequestKey = None
) -> Base:
    """Pretrains with cross-entropy in the background."""
    return get_base(service, service.coordinator.pretrain(request, key))


@router.get("/bases")
def list_bases(service: TheService, page: Page, wanted: Wanted) -> list[Base]:
    with service.read() as reader:
        return page.cut(list(filter(wanted.admits, reader.assets(Base))))


@router.get("/bases/{name}")
def get_base(service: TheService, name: str) -> Base:
    with service.read() as reader:
        return reader.asset(Base, name)


@router.post("/bases/{name}/cancel")
def cancel_pretraining(service: TheService, name: str) -> Base:
    service.coordinator.cancel(Work("base", name))
    return get_base(service, name)


@router.post("/bases/{name}/resume")
def resume_pretraining(service: TheService, name: str) -> Base:
    """Go on with a cancelled or failed one."""
    service.coordinator.resume_preparation(Work("base", name))
    return get_base(service, name)
