"""What the server itself does for an import. Whatever could take long is left to its process."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rewardtune.search_service.runners.overrides import overridden, refuse_unknown
from rewardtune.search_service.schemas.assets import Dataset, DatasetRequest
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.settings import GIVEN_FEATURES
from rewardtune.trainer.storage.allowed_paths import AllowedPaths, PathNotAllowedError

if TYPE_CHECKING:
    from rewardtune.trainer.importing.listing import Source

_SETTINGS_WITH_A_FIELD = {"sections", "punctuation", "min_word_count", "split_seed"}
# A plain list of studies up to this size is read at once, so that its faults are refusals.
_QUICKLY_READ_BYTES = 2 * 2**20
_COMPRESSED = (".gz", ".tgz", ".tar")


def plan_dataset(
    request: DatasetRequest, allowed: AllowedPaths, backbones: Mapping[str, str]
) -> Dataset:
    from rewardtune.trainer.importing.listing import Source
    from rewardtune.trainer.importing.recognition import recognise

    settings = PRESETS[request.preset].data
    refuse_unknown(request.recipe, settings)
    fields = request.model_dump(include=_SETTINGS_WITH_A_FIELD, exclude_none=True)
    settings = overridden(settings, {**request.recipe, **fields})

    def located(path: Path) -> Path:
        # Links stay: a table's name and neighbours are those of the link, not of its target.
        return allowed.admit(path.expanduser().absolute())

    with _blaming("features"):
        features, location = request.features and located(request.features), None
    if features:
        if "backbone" in request.recipe:
            raise InputError("features: they take the place of a backbone, so give only one")
        if not os.path.exists(features):  # noqa: PTH110 (it never raises)
            raise InputError(f"features: {features} does not exist")
        settings = replace(settings, backbone=GIVEN_FEATURES)
    elif not settings.backbone_is_built_in:
        location = _location_of(settings.backbone, backbones)

    # A path at a time, so that a refusal names the one at fault.
    source = Source(request.path, allowed=allowed)
    for field in ("path", "images", "reports"):
        if given := getattr(request, field):
            with _blaming(field):
                changes: dict[str, Any] = {field: located(given)}
                source = replace(source, **changes)
                layout = recognise(source)
    with _blaming("path"):
        if _is_quickly_read(allowed.admit(layout.path)):
            layout.read(source, settings.sections, lambda _: None)
    return Dataset(
        name=request.name,
        preset=request.preset,
        path=str(source.path),
        images=str(source.images) if source.images else None,
        reports=str(source.reports) if source.reports else None,
        features=str(features) if features else None,
        backbone_location=location,
        data_folders=allowed.folders,
        dry_run=request.dry_run,
        settings=settings,
        created_at=datetime.now(UTC),
    )


def source_of(dataset: Dataset) -> "Source":
    from rewardtune.trainer.importing.listing import Source

    given = dataset.images, dataset.reports, dataset.features
    images, reports, features = (Path(path) if path else None for path in given)
    return Source(Path(dataset.path), images, reports, AllowedPaths(dataset.data_folders), features)


@contextmanager
def _blaming(field: str) -> Iterator[None]:
    try:
        yield
    except PathNotAllowedError as error:
        raise PathNotAllowedError(f"{field}: {error}") from None
    except (ValueError, OSError, RuntimeError) as error:
        raise InputError(f"{field}: {error}") from None


def _location_of(backbone: str, registered: Mapping[str, str]) -> str:
    if backbone not in registered:
        known = ", ".join(map(repr, registered)) or "none"
        raise InputError(
            f"recipe: there is no backbone named {backbone!r} (registered: {known}). Give patches "
            "or timm/NAME, or register it in the server's setting REWARDTUNE_BACKBONES."
        )
    return registered[backbone]


def _is_quickly_read(path: Path) -> bool:
    is_plain_file = path.is_file() and path.suffix.lower() not in _COMPRESSED
    return is_plain_file and path.stat().st_size <= _QUICKLY_READ_BYTES
