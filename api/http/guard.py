"""Turns a request away, before its body is read, if it lacks the token or is too large."""

import secrets

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

PREFIX = "/api/v1"
MAX_BODY_BYTES = 64 * 2**20


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        guarded = scope["type"] == "http" and PREFIX in scope["path"]
        refusal = self._refusal(scope) if guarded else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        if scope["path"] == f"{PREFIX}/health":
            return None
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(token.encode(), self._token):
            detail = "Send the header `Authorization: Bearer TOKEN`; `rewardtune token` prints it."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        if "transfer-encoding" in headers:
            return JSONResponse({"detail": "Send the body with a Content-Length."}, 411)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return JSONResponse({"detail": f"The body is over {MAX_BODY_BYTES >> 20} MiB."}, 413)
        return None


def is_from_owner(scope: Scope) -> bool:
    """A server with no port is the home folder's socket, or a command calling its own routes."""
    server = scope.get("server")
    return server is not None and server[1] is None
