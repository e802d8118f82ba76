"""Finding the service: a given URL, the home folder's server, or else this very process."""

import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from ipaddress import ip_address
from pathlib import Path

import httpx

from rewardtune.api.client import Client
from rewardtune.api.owner_socket import address_of, answers_at
from rewardtune.search_service.errors import ConflictError, OtherHostError
from rewardtune.search_service.home import Home
from rewardtune.search_service.hosts import other_host
from rewardtune.search_service.settings import Settings
from rewardtune.trainer.errors import InputError

IN_PROCESS = "http://in-process"
_SECONDS_TO_WAIT_FOR_A_TURN = 120


@contextmanager
def connect(
    url: str | None = None, *, trains: bool = True, launches: bool = False
) -> Iterator[Client]:
    """With no server, work lasts as long as the block: what is unfinished then is cancelled.

    With `trains=False` the client can only read, and works beside another command that trains.
    With `launches=True` a search's driver starts at once, and is ready by the time of the launch.
    """
    settings = Settings()
    home = Home.open(settings.home)
    own_server = home.running_server()
    as_owner = own_server is not None and answers_at(home.server_socket)
    # Here, another host's loopback address could be anybody's, and must not get the token.
    if own_server and not as_owner and _is_loopback(own_server) and (host := other_host(home.root)):
        if not url:
            raise ConflictError(
                f"The server on the host {host} owns {home.root}, and gave no address for other "
                "hosts. Run this command there, give --url, or start it with --host ADDRESS."
            )
        own_server = None
    if url := url or own_server:
        is_own = _is_same_server(url, own_server)
        if not settings.token and not is_own:
            raise InputError(f"Set REWARDTUNE_TOKEN to the token of the server at {url}.")
        token, socket = settings.token or home.token(), home.server_socket
        with _through(socket, url, token) if is_own and as_owner else Client(url, token) as client:
            yield client
        return

    from rewardtune.search_service.service import Service

    with closing(Service(settings, "command" if trains else "reader")) as service:
        if launches:
            service.coordinator.supervisor.prepare_a_driver()
        from rewardtune.api.http.server import serving_privately

        with (
            serving_privately(service) as socket,
            _through(socket, IN_PROCESS, service.token) as client,
        ):
            yield client


@contextmanager
def connect_in_turn(url: str | None) -> Iterator[Client]:
    """For jobs that end together on several hosts, and each need the database for a moment."""
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_TURN
    with ExitStack() as held:
        while True:
            try:
                client = held.enter_context(connect(url, trains=False))
                break
            except OtherHostError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(random.uniform(0.1, 1))
        yield client


def _is_loopback(url: str) -> bool:
    try:
        return ip_address(httpx.URL(url).host).is_loopback
    except ValueError:
        return httpx.URL(url).host == "localhost"


def _is_same_server(url: str, own_server: str | None) -> bool:
    """The home folder's token goes to its own server and to no other."""
    given = httpx.URL(url.replace("//localhost:", "//127.0.0.1:", 1))
    return own_server is not None and given.netloc == httpx.URL(own_server).netloc


@contextmanager
def _through(socket: Path, url: str, token: str) -> Iterator[Client]:
    with (
        address_of(socket) as address,
        # No TLS passes here, and loading the certificate authorities takes time.
        Client(url, token, httpx.HTTPTransport(uds=address, verify=False)) as client,
    ):
        yield client
