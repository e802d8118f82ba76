"""Parameters that several routes share."""

from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Header, Query, Request, Response
from fastapi import Path as PathParameter

from rewardtune.api.http.guard import is_from_owner
from rewardtune.search_service.schemas.searches import Status
from rewardtune.search_service.service import Service
from rewardtune.search_service.store.filters import Filter
from rewardtune.trainer.storage.allowed_paths import ANYWHERE, AllowedPaths

T = TypeVar("T")
MAX_PAGE = 1000
_LARGEST_NUMBER = 2**53


# The dependencies are coroutines only to spare each poll a trip through the thread pool.
async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _reach(request: Request) -> AllowedPaths:
    allowed: AllowedPaths = request.app.state.data_folders
    return ANYWHERE if is_from_owner(request.scope) else allowed


@dataclass(frozen=True)
class Paging:
    offset: int
    limit: int
    response: Response

    def reply(self, items: list[T], total: int) -> list[T]:
        self.response.headers["X-Total-Count"] = str(total)
        return items

    def cut(self, everything: list[T]) -> list[T]:
        return self.reply(everything[self.offset : self.offset + self.limit], len(everything))


async def _paging(
    response: Response,
    offset: Annotated[int, Query(ge=0, le=_LARGEST_NUMBER)] = 0,
    limit: Annotated[
        int,
        Query(ge=1, le=MAX_PAGE, description="The header X-Total-Count gives the whole length."),
    ] = 100,
) -> Paging:
    return Paging(offset, limit, response)


async def _filter(
    text: Annotated[
        str, Query(max_length=200, description="Words of its name, or of what it was made from.")
    ] = "",
    status: Status | None = None,
) -> Filter:
    return Filter(text, status)


TheService = Annotated[Service, Depends(_service)]
CallersReach = Annotated[AllowedPaths, Depends(_reach)]
"""Every path that a request names, or that a file named by it names, goes through `admit`."""
Wanted = Annotated[Filter, Depends(_filter)]
Page = Annotated[Paging, Depends(_paging)]
RequestKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=200,
        description="Any text. The same request with the same key starts nothing a second time.",
    ),
]
TrialNumber = Annotated[int, PathParameter(ge=1, le=_LARGEST_NUMBER)]
ChangedAfter = Annotated[
    int, Query(ge=0, le=_LARGEST_NUMBER, description="Only items whose revision is above this.")
]
