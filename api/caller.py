"""How the client calls a route: its connection, paging, and refusals as errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import httpx
from pydantic import BaseModel

ModelT = TypeVar("ModelT", bound=BaseModel)

_PAGE = 1000


class ApiError(RuntimeError):
    """The server refused a request, or could not be reached (`status` is then None)."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Caller:
    def __init__(self, url: str, token: str, transport: httpx.BaseTransport | None = None) -> None:
        self.url = url.rstrip("/")
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=120,
            # With a transport of its own, httpx sends nothing through the environment's proxy.
            # Plain HTTP has no certificate to verify, and loading the authorities takes time.
            transport=transport or httpx.HTTPTransport(verify=self.url.startswith("https:")),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def _get(self, model: type[ModelT], route: str, **params: str) -> ModelT:
        return model.model_validate_json(self._send("GET", route, params=params).content)

    def _post(
        self,
        model: type[ModelT],
        route: str,
        body: BaseModel | None = None,
        key: str | None = None,
        **options: Any,
    ) -> ModelT:
        content = body and body.model_dump(mode="json", exclude_unset=True)
        headers = {"Idempotency-Key": key} if key else None
        reply = self._send("POST", route, json=content, headers=headers, **options)
        return model.model_validate_json(reply.content)

    def _all(self, model: type[ModelT], route: str, **filters: str | None) -> Iterator[ModelT]:
        offset, total = 0, 1
        given = {name: value for name, value in filters.items() if value}
        while offset < total:
            response = self._send("GET", route, params={"offset": offset, "limit": _PAGE} | given)
            yield from map(model.model_validate, response.json())
            offset, total = offset + _PAGE, int(response.headers["X-Total-Count"])

    def _send(self, method: str, route: str, **options: Any) -> httpx.Response:
        with self._exchange(method, route, **options) as response:
            response.read()
        return response

    @contextmanager
    def _exchange(self, method: str, route: str, **options: Any) -> Iterator[httpx.Response]:
        """A successful reply, whose body is yet to be read."""
        try:
            with self._http.stream(method, route, **options) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.TransportError as error:
            raise ApiError(f"Cannot reach the server at {self.url}: {error}") from None


def _refusal(response: httpx.Response) -> ApiError:
    message = f"{response.url} answered {response.status_code} {response.reason_phrase}."
    if response.headers.get("content-type") == "application/json":
        response.read()
        message = response.json().get("detail", message)
    return ApiError(message, response.status_code)
