"""Serving the pages. They hold no data, so only the routes that they call need the token."""

from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_STATIC = Path(__file__).parent / "static"
# Kept, but checked by ETag before each use, so that an upgrade never mixes two versions.
_HEADERS = {"Cache-Control": "no-cache"}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def mount_pages(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def dashboard() -> FileResponse:
        return FileResponse(_STATIC / "index.html", headers=_HEADERS)

    @app.get("/docs", include_in_schema=False)
    async def openapi_page() -> FileResponse:
        return FileResponse(_STATIC / "docs.html", headers=_HEADERS)

    app.mount("/static", _Files(directory=_STATIC))
    app.mount("/swagger", _Files(packages=[("fastapi_offline", "static")]))
