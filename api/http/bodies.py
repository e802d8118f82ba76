"""Bounds on request bodies, which keep the cost of refusing one small."""

from typing import Any

from fastapi import HTTPException, Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rewardtune.trainer.limits import (
    MAX_BODY_BYTES,
    MAX_JSON_FIELDS,
    MAX_JSON_VALUES,
    MAX_UPLOAD_BYTES,
)


class BoundedBodies:
    """Stops a body as it arrives, whether or not it declares its length."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            receive = _Meter(Headers(scope=scope), receive)
        await self._app(scope, receive, send)


class _Meter:
    def __init__(self, headers: Headers, receive: Receive) -> None:
        self._receive = receive
        self._is_upload = headers.get("content-type", "").lower().startswith("multipart/")
        self._declared = int(headers.get("content-length", 0))
        self._bytes = self._values = 0

    async def __call__(self) -> Message:
        self._check_size(self._declared)
        message = await self._receive()
        chunk = message.get("body", b"")
        self._bytes += len(chunk)
        self._check_size(self._bytes)
        if not self._is_upload:
            # Parsed, the three bytes `{},` take 72, so the size alone bounds memory poorly.
            self._values += sum(map(chunk.count, b",[{"))
            if self._values > MAX_JSON_VALUES:
                raise HTTPException(413, f"The body has over {MAX_JSON_VALUES:,} values.")
        return message

    def _check_size(self, size: int) -> None:
        most = MAX_UPLOAD_BYTES if self._is_upload else MAX_BODY_BYTES
        if size > most:
            raise HTTPException(413, f"The body is over {most >> 20} MiB.")


async def refuse_wide_objects(request: Request) -> None:
    """Validation would build an error for each field. This dependency runs before it."""
    # Where Starlette keeps the body that FastAPI parsed. It has none unless the route takes JSON.
    pending: list[Any] = [[getattr(request, "_json", None)]]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            if len(value) > MAX_JSON_FIELDS:
                raise HTTPException(
                    413, f"The body has an object of over {MAX_JSON_FIELDS} fields."
                )
            value = value.values()
        pending.extend(inner for inner in value if isinstance(inner, dict | list))
