"""The link that `serve` prints. What it prints often ends in a log, so the link holds no token."""

import secrets
import time
from urllib.parse import quote

from fastapi import FastAPI
from fastapi.responses import RedirectResponse

LINK_MINUTES = 15


def offer_sign_in(app: FastAPI, token: str) -> str:
    """Add a route that gives one browser the token, and return its path and query."""
    secret = secrets.token_urlsafe(24)
    expiry = time.time() + 60 * LINK_MINUTES

    @app.get("/sign-in", include_in_schema=False)
    async def sign_in(code: str = "") -> RedirectResponse:
        nonlocal expiry
        if time.time() >= expiry or not secrets.compare_digest(code.encode(), secret.encode()):
            return RedirectResponse("./", 303)
        expiry = 0
        # After the #, the token stays in the browser: it is in no request line.
        return RedirectResponse(f"./#token={quote(token, safe='')}", 303)

    return f"/sign-in?code={secret}"
