"""Applying a user's `recipe` overrides to a preset's settings."""

import difflib
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError

from rewardtune.search_service.errors import describe_invalid
from rewardtune.trainer.errors import InputError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

SettingsT = TypeVar("SettingsT", bound="DataclassInstance")


def refuse_unknown(overrides: Mapping[str, object], *groups: "DataclassInstance") -> None:
    known = [field.name for group in groups for field in fields(group)]
    for key in overrides:
        if key not in known:
            guess = "".join(f" Did you mean {m}?" for m in difflib.get_close_matches(key, known, 1))
            raise InputError(
                f"recipe: unknown setting {key!r}.{guess} Here you can set: {', '.join(known)}."
            )


def overridden(settings: SettingsT, overrides: Mapping[str, object]) -> SettingsT:
    """A copy with those overrides that name one of its fields."""
    changes = {}
    for field in fields(settings):
        if field.name in overrides:
            value, kind = overrides[field.name], get_type_hints(type(settings))[field.name]
            try:
                changes[field.name] = TypeAdapter(kind).validate_python(value, strict=True)
            except ValidationError as error:
                cause = describe_invalid(error.errors())
                raise InputError(f"recipe: {field.name}: {cause}, not {value!r}") from None
    try:
        return replace(settings, **changes)
    except InputError as error:
        raise InputError(f"recipe: {error}") from None
