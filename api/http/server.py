"""Running the application: as a server, or for the length of one command."""

import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn

from rewardtune.api.http.app import create_app
from rewardtune.api.http.sign_in import LINK_MINUTES
from rewardtune.api.owner_socket import listen_at
from rewardtune.search_service.service import Service
from rewardtune.search_service.settings import Settings
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.files import atomic_path

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_GRACE_SECONDS = 3
# A command must start when the disk is full, since `gc` is one.
_IN_MEMORY = "/dev/shm" if sys.platform == "linux" else None


class _Server(uvicorn.Server):
    """Uvicorn ends by raising again the signal that stopped it, which would skip a `finally`."""

    def __init__(self, config: uvicorn.Config, on_shutdown: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_shutdown = on_shutdown

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        self._on_shutdown()


def serve(settings: Settings, host: str, port: int) -> None:
    for folder in settings.data_folders:
        if not folder.expanduser().is_dir():
            raise InputError(f"data_folders: there is no folder at {folder}.")
    listeners = [_listen_on(host, port)]
    host = _EVERY_ADDRESS.get(host, host)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listeners[0].getsockname()[1]}"
    settings = settings.model_copy(update={"allowed_hosts": [*settings.allowed_hosts, url]})

    service = Service(settings, "server")
    home, app = service.home, create_app(service)
    try:
        listeners.append(listen_at(home.server_socket))
    except OSError as error:  # Some network file systems hold no sockets.
        _say(f"Cannot make {home.server_socket}: {error}. Commands reach only the data folders.")
    with atomic_path(home.server_url) as partial:
        partial.write_text(url)
    _say(f"rewardtune is serving {home.root}")
    print(f"Dashboard: {url}{app.state.sessions.offer_link()}", flush=True)
    _say(f"The link works once, within {LINK_MINUTES} minutes. Later, use `rewardtune token`.")

    def close() -> None:
        home.server_socket.unlink(missing_ok=True)
        service.close()

    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_GRACE_SECONDS)
    # Being told to stop is no failure, and a service manager reads the exit status.
    with suppress(KeyboardInterrupt):
        _Server(config, close).run(listeners)


@contextmanager
def serving_privately(service: Service) -> Iterator[Path]:
    """Yields a socket at which a thread of this process answers."""
    config = uvicorn.Config(create_app(service), log_config=None, lifespan="off")
    server = uvicorn.Server(config)
    with tempfile.TemporaryDirectory(prefix="rewardtune-", dir=_IN_MEMORY) as folder:
        path = Path(folder, "command.sock")
        thread = threading.Thread(target=server.run, args=([listen_at(path)],), daemon=True)
        thread.start()
        try:
            yield path
        finally:
            server.should_exit = True
            # An idle server takes a fifth of a second to notice, and has nothing to finish.
            if server.server_state.tasks:
                thread.join(_GRACE_SECONDS)


def _listen_on(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {host} port {port}: {error.strerror}.") from None
    # Connections inherit this. Without it, each reply on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _say(text: str) -> None:
    print(text, file=sys.stderr)
