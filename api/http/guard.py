"""Turns a request away, before its body is read, if it is from another site or lacks the token."""

from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rewardtune.api.http.sign_in import SESSION_ROUTE, Sessions, bearer_of

PREFIX = "/api/v1"

# Signing in checks what it is sent, which may be a link's code.
_OPEN_ROUTES = {f"{PREFIX}/health", PREFIX + SESSION_ROUTE}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    # Swagger UI writes its own style rules. A rule can reach no other host.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' blob: data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
_REPLY_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_from_owner(scope: Scope) -> bool:
    """A server with no port is a Unix socket, which only the home folder's owner can open."""
    server = scope.get("server")
    return server is not None and server[1] is None


class Guard:
    def __init__(self, app: ASGIApp, sessions: Sessions, allowed_hosts: Iterable[str]) -> None:
        self._app, self._sessions = app, sessions
        self._sites = {_without_scheme(host).rstrip("/") for host in allowed_hosts}
        self._names = {_host_name(site) for site in self._sites}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _REPLY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if not is_from_owner(scope) and not self._is_our_host(_host_name(host)):
            detail = (
                f"This server is not known as {host!r}. Start it with that name (--allow-host)."
            )
            return JSONResponse({"detail": detail}, 400)
        if origin is not None and not self._is_our_origin(origin, host):
            detail = f"Pages of {origin!r} may not call this server. Allow them (--allow-host)."
            return JSONResponse({"detail": detail}, 403)
        if PREFIX not in scope["path"] or scope["path"] in _OPEN_ROUTES:
            return None
        if not self._sessions.admits(bearer_of(headers)):
            detail = "Send the header `Authorization: Bearer TOKEN`; `rewardtune token` prints it."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        return None

    def _is_our_host(self, name: str) -> bool:
        """A stranger can point a name of their own at this server, but not an address."""
        try:
            ip_address(name)
        except ValueError:
            return name == "localhost" or name in self._names
        return True

    def _is_our_origin(self, origin: str, host: str) -> bool:
        # A proxy may replace Host. The port counts, since others may serve pages on this machine.
        return _without_scheme(origin) in {host.lower(), *self._sites}


def _without_scheme(address: str) -> str:
    return address.lower().rpartition("://")[2]


def _host_name(address: str) -> str:
    """In lower case, without port or brackets. Empty if there is none."""
    try:
        return urlsplit(f"//{address}").hostname or ""
    except ValueError:
        return ""
