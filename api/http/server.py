"""Running the application on a port."""

import socket
import sys
from collections.abc import Callable
from urllib.parse import quote

import uvicorn

from api.http.app import create_app
from search_service.service import Service
from search_service.settings import Settings
from trainer.errors import InputError
from trainer.files import atomic_path

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class _Server(uvicorn.Server):
    """Uvicorn ends by raising again the signal that stopped it, which would skip a `finally`."""

    def __init__(self, config: uvicorn.Config, on_shutdown: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_shutdown = on_shutdown

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        self._on_shutdown()


def serve(settings: Settings, host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {host} port {port}: {error.strerror}.") from None
    # Connections inherit this. Without it, each reply on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    host = _EVERY_ADDRESS.get(host, host)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"

    service = Service(settings, "server")
    app = create_app(service)
    with atomic_path(service.home.server_url) as partial:
        partial.write_text(url)
    print(f"rewardtune is serving {service.home.root}", file=sys.stderr)
    # After the #, the token stays in the browser: it is in no request line and no log.
    print(f"Dashboard: {url}/#token={quote(service.token, safe='')}", flush=True)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)
    _Server(config, service.close).run([listener])
