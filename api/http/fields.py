"""FastAPI ignores a field that a route lacks, and so answers another question than was asked."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fastapi import Request
from fastapi.dependencies.models import Dependant
from fastapi.params import Form

from rewardtune.trainer.errors import InputError

_LONGEST_SHOWN = 40


async def refuse_unknown_fields(request: Request) -> None:
    """In the query and in a form. The models of JSON bodies refuse their own."""
    route: Dependant = request.scope["route"].dependant
    _check("query", request.query_params.multi_items(), list(_query_fields(route)))
    if form := [field.alias for field in route.body_params if isinstance(field.field_info, Form)]:
        _check("form", (await request.form()).multi_items(), form)


def _query_fields(dependant: Dependant) -> Iterator[str]:
    yield from (field.alias for field in dependant.query_params)
    for dependency in dependant.dependencies:
        yield from _query_fields(dependency)


def _check(place: str, given: Iterable[tuple[str, object]], known: list[str]) -> None:
    for name, count in Counter(name for name, _ in given).items():
        if name not in known:
            raise InputError(
                f"This route has no {place} field {name[:_LONGEST_SHOWN]!r}. "
                f"It takes {', '.join(known) or 'none'}."
            )
        if count > 1:
            raise InputError(f"The {place} field {name!r} is given {count} times. Give it once.")
