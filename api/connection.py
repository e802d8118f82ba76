"""Finding the service: a given URL, the home folder's server, or else this very process."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
from starlette.types import ASGIApp

from api.client import Client
from search_service.home import Home
from search_service.settings import Settings
from trainer.errors import InputError

IN_PROCESS = "http://in-process"


@contextmanager
def connect(url: str | None = None, *, trains: bool = True) -> Iterator[Client]:
    """With no server, work lasts as long as the block: what is unfinished then is cancelled.

    With `trains=False` the client can only read, and works beside another command that trains.
    """
    settings = Settings()
    home = Home.open(settings.home)
    own_server = home.running_server()
    if url := url or own_server:
        if not settings.token and not _is_same_server(url, own_server):
            raise InputError(f"Set REWARDTUNE_TOKEN to the token of the server at {url}.")
        with Client(url, settings.token or home.token()) as client:
            yield client
        return

    from api.http.app import create_app
    from search_service.service import Service

    with (
        closing(Service(settings, "command" if trains else "reader")) as service,
        Client(IN_PROCESS, service.token, _InProcess(create_app(service))) as client,
    ):
        yield client


def _is_same_server(url: str, own_server: str | None) -> bool:
    """The home folder's token goes to its own server and to no other."""
    given = httpx.URL(url.replace("//localhost:", "//127.0.0.1:", 1))
    return own_server is not None and given.netloc == httpx.URL(own_server).netloc


class _InProcess(httpx.BaseTransport):
    """httpx can call an application directly, but only for its asynchronous client."""

    def __init__(self, app: ASGIApp) -> None:
        self._transport = httpx.ASGITransport(app)
        # On a thread of its own, since a notebook's main thread already runs an event loop.
        self._thread = ThreadPoolExecutor(max_workers=1)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return self._thread.submit(asyncio.run, self._call(request)).result()

    def close(self) -> None:
        self._thread.shutdown()

    async def _call(self, request: httpx.Request) -> httpx.Response:
        response = await self._transport.handle_async_request(request)
        body = await response.aread()
        return httpx.Response(response.status_code, headers=response.headers, content=body)
