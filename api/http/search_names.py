"""A search in a route's path: its id, the start of its id, or its name."""

import re
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Path
from starlette.types import ASGIApp, Receive, Scope, Send

from rewardtune.api.http.guard import PREFIX
from rewardtune.api.http.parameters import TheService
from rewardtune.search_service.store.naming import search_id_of

_OF_A_SEARCH = re.compile(f"({PREFIX}/searches/[^/]+)(.*)")


class KeptQuoted:
    """A path is decoded before it is routed, which would split a name at its slashes."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if found := _OF_A_SEARCH.fullmatch(scope.get("raw_path", b"").decode("latin-1")):
            scope["path"] = found[1] + unquote(found[2])
        await self._app(scope, receive, send)


def _search_id(
    service: TheService,
    search_id: Annotated[str, Path(description="A search's id, the start of it, or its name.")],
) -> str:
    with service.read() as reader:
        return search_id_of(reader.db, unquote(search_id))


SearchId = Annotated[str, Depends(_search_id)]
