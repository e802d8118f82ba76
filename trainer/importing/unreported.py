"""Studies that are still to be reported on: a folder of images, or a manifest without reports."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rewardtune.trainer.data.images import IMAGE_SUFFIXES, is_dicom
from rewardtune.trainer.data.views import VIEW_WORD, ListedImage, read_views, view_in_name
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.importing.layouts.manifest import MANIFEST_SUFFIXES, read_manifest
from rewardtune.trainer.importing.listing import Source
from rewardtune.trainer.importing.splitting import check_identities
from rewardtune.trainer.storage.allowed_paths import ANYWHERE, AllowedPaths

_MOST_IMAGES = 12
_SIDE = 224


@dataclass(frozen=True)
class Unreported:
    id: str
    images: tuple[Path, ...]
    """The frontal and the lateral image, or the only one. They may be missing or unreadable."""


def is_batch(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in MANIFEST_SUFFIXES


def list_studies(
    path: Path, images: Path | None = None, allowed: AllowedPaths = ANYWHERE
) -> list[Unreported]:
    """A manifest's rows. In a folder: each subfolder, each loose image, or each pair of these whose
    names differ only in `frontal` and `lateral`."""
    source = Source(path, images, allowed=allowed)
    if allowed.admit(path).is_dir():
        found = list(_in_folder(source))
    else:
        listing = read_manifest(source, path, None)
        if listing.left_out:
            raise InputError(f"{path}: {listing.left_out[0].detail}")
        check_identities(listing.studies)
        found = [(study.id, list(study.images)) for study in listing.studies]
    if not found:
        raise InputError(f"{path} holds no study with a PNG, JPEG or DICOM image")
    return [Unreported(name, _in_order(listed, allowed)) for name, listed in found]


def _in_folder(source: Source) -> Iterator[tuple[str, list[ListedImage]]]:
    def images_in(folder: Path) -> list[ListedImage]:
        files = map(source.allowed.admit, source.entries(folder))
        return [ListedImage(file, view_in_name(file)) for file in files if _is_image(file)]

    loose: dict[str, list[ListedImage]] = {}
    for image in images_in(source.path):
        name = image.path.name
        if image.view:
            name = VIEW_WORD.sub("", image.path.stem).strip(" ._-") or source.path.absolute().name
        loose.setdefault(name, []).append(image)
    yield from loose.items()

    def below(parent: Path) -> Iterator[tuple[str, list[ListedImage]]]:
        for folder in source.entries(parent):
            # A link may lead back to a folder above it.
            if folder.is_dir() and not parent.resolve().is_relative_to(folder.resolve()):
                if len(listed := images_in(folder)) > _MOST_IMAGES:
                    raise InputError(
                        f"{folder} has {len(listed):,} images, too many for one study. "
                        "Give that folder itself, or a manifest"
                    )
                if listed:
                    yield folder.relative_to(source.path).as_posix(), listed
                yield from below(folder)

    yield from below(source.path)


def _is_image(file: Path) -> bool:
    """Archives often name DICOM files by their UID alone."""
    if not file.is_file() or file.name == "DICOMDIR":
        return False
    if file.suffix.lower() in IMAGE_SUFFIXES:
        return True
    with suppress(OSError), file.open("rb") as stream:
        return is_dicom(stream)
    return False


def _in_order(listed: list[ListedImage], allowed: AllowedPaths) -> tuple[Path, ...]:
    paths = tuple(allowed.admit(image.path) for image in listed)
    if len(paths) > 1:
        with suppress(InputError):  # It is raised again, for this study alone, when it is used.
            return read_views(listed, _SIDE, drafts=True).paths
    return paths[:2]
