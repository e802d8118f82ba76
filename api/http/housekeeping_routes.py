"""Renaming and deleting searches, bases and datasets."""

from typing import Annotated

from fastapi import APIRouter, Query

from rewardtune.api.http.asset_routes import get_base, get_dataset
from rewardtune.api.http.parameters import TheService
from rewardtune.api.http.search_names import SearchId
from rewardtune.api.http.search_routes import get_search
from rewardtune.search_service.schemas.assets import Base, Dataset
from rewardtune.search_service.schemas.searches import Search
from rewardtune.search_service.schemas.upkeep import Deletion, NewName, NewSearchName
from rewardtune.search_service.supervision.work import Work

router = APIRouter(tags=["renaming and deleting"])


@router.post("/searches/{search_id}/rename")
def rename_search(service: TheService, search_id: SearchId, request: NewSearchName) -> Search:
    service.coordinator.rename(Work("search", search_id), request.name)
    return get_search(service, search_id)


@router.post("/bases/{name}/rename")
def rename_base(service: TheService, name: str, request: NewName) -> Base:
    """Its searches follow."""
    service.coordinator.rename(Work("base", name), request.name)
    return get_base(service, request.name)


@router.post("/datasets/{name}/rename")
def rename_dataset(service: TheService, name: str, request: NewName) -> Dataset:
    """Its bases and searches follow."""
    service.coordinator.rename(Work("dataset", name), request.name)
    return get_dataset(service, request.name)


@router.get("/searches/{search_id}/deletion")
def foresee_deleting_search(service: TheService, search_id: SearchId) -> Deletion:
    """What deleting it would remove, or the refusal. Changes nothing."""
    return service.foresee_deletion(Work("search", search_id))


@router.get("/bases/{name}/deletion")
def foresee_deleting_base(service: TheService, name: str) -> Deletion:
    return service.foresee_deletion(Work("base", name))


@router.get("/datasets/{name}/deletion")
def foresee_deleting_dataset(service: TheService, name: str) -> Deletion:
    return service.foresee_deletion(Work("dataset", name))


@router.delete("/searches/{search_id}")
def delete_search(
    service: TheService,
    search_id: SearchId,
    checkpoints: Annotated[bool, Query(description="Remove its `checkpoints` too.")] = False,
) -> Deletion:
    """Refused while it is under way. The memo keeps its trials."""
    deletion = service.coordinator.delete(Work("search", search_id))
    if checkpoints:
        ids = [item.id for item in deletion.checkpoints.items]
        deletion.checkpoints = service.collect_garbage(ids)
    return deletion


@router.delete("/bases/{name}")
def delete_base(service: TheService, name: str) -> Deletion:
    """Refused while it is under way, or has searches."""
    return service.coordinator.delete(Work("base", name))


@router.delete("/datasets/{name}")
def delete_dataset(service: TheService, name: str) -> Deletion:
    """Refused while it is under way, or has bases or searches. The files that it read stay."""
    return service.coordinator.delete(Work("dataset", name))
