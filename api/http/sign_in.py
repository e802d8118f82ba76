"""Signing a browser in. It trades the token, or the printed link's code, for a key of its own.

The key is sent as the token is. A cookie would also go to every other port of this host.
"""

import hmac
import secrets
import time
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request
from starlette.datastructures import Headers

from rewardtune.trainer.storage.files import atomic_path, sync_folder

LINK_MINUTES = 15
SESSION_ROUTE = "/session"

# For the dashboard alone: programs send the token itself.
router = APIRouter(include_in_schema=False)


def bearer_of(headers: Headers) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret if scheme.lower() == "bearer" else ""


class Sessions:
    """Each is an empty file in `folder`, so that it outlasts a restart."""

    def __init__(self, token: str, folder: Path) -> None:
        self._token, self._folder = token, folder
        self._open = {file.name for file in folder.glob("*")}
        self._code, self._code_expiry = "", 0.0

    def offer_link(self) -> str:
        """What `serve` prints often ends in a log, so its code works once, and not for long."""
        self._code, self._code_expiry = secrets.token_urlsafe(24), time.time() + 60 * LINK_MINUTES
        return f"/#code={self._code}"

    def admits(self, secret: str) -> bool:
        return _same(secret, self._token) or self._name(secret) in self._open

    def begin(self, secret: str) -> str | None:
        """A new key. A key itself buys none, which would outlive its signing out."""
        if time.time() < self._code_expiry and _same(secret, self._code):
            self._code_expiry = 0
        elif not _same(secret, self._token):
            return None
        key = secrets.token_urlsafe(32)
        self._open.add(name := self._name(key))
        # On a full or read-only disk, the session lasts as long as the server.
        with suppress(OSError), atomic_path(self._folder / name) as partial:
            partial.touch(mode=0o600)
        return key

    def end(self, key: str) -> None:
        if (name := self._name(key)) in self._open:
            self._open.remove(name)
            if (file := self._folder / name).exists():
                file.unlink()
                sync_folder(self._folder)

    def _name(self, key: str) -> str:
        """It does not give the key away, and a new token ends every session."""
        return hmac.new(self._token.encode(), key.encode(), "sha256").hexdigest()


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


# Both are coroutines, which take turns, so that two requests cannot spend one code.
@router.post(SESSION_ROUTE, status_code=201)
async def sign_in(request: Request) -> dict[str, str]:
    if key := request.app.state.sessions.begin(bearer_of(request.headers)):
        return {"key": key}
    raise HTTPException(
        401, "The server did not accept that token.", {"WWW-Authenticate": "Bearer"}
    )


@router.delete(SESSION_ROUTE, status_code=204)
async def sign_out(request: Request) -> None:
    request.app.state.sessions.end(bearer_of(request.headers))
