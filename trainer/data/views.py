"""Reading a study's images, and choosing its frontal and its lateral one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
from PIL import Image

from rewardtune.trainer.data.images import Pixels, View, read_xray
from rewardtune.trainer.errors import InputError

VIEW_WORD = re.compile(r"(?<![a-z])(frontal|lateral)(?![a-z])", re.IGNORECASE)

_FRONTALNESS: dict[View | None, int] = {"frontal": 1, None: 0, "lateral": -1}
# The middle third of a small copy is mirrored about upright lines near its centre.
_SMALL_SIDE, _HALF_WIDTH, _MOST_SHIFT = 56, 10, 5
# Sources mostly list the frontal image first, so a later one must be clearly more symmetric.
_MARGIN = 0.1


@dataclass(frozen=True, slots=True)
class ListedImage:
    path: Path
    view: View | None = None


@dataclass(frozen=True)
class Views:
    paths: tuple[Path, ...]
    """The frontal image and then the lateral one, or the only one."""
    pixels: tuple[Pixels, ...]
    by_symmetry: bool
    first_view: View | None
    """What is stated of the first."""
    is_drafted: bool


def view_in_name(path: PurePath) -> View | None:
    words = {word.lower() for word in VIEW_WORD.findall(path.name)}
    return "frontal" if words == {"frontal"} else "lateral" if words == {"lateral"} else None


def indispensable(lost: ListedImage, others: Sequence[ListedImage]) -> bool:
    """A study does without an image only if two others remain, and its view is among them."""
    return len(others) < 2 or (lost.view is not None and all(o.view != lost.view for o in others))


def read_views(images: Sequence[ListedImage], side: int, drafts: bool = False) -> Views:
    """A DICOM header decides first, then what the source states, then left-right symmetry."""
    read, errors = {}, {}
    for image in images:
        try:
            read[image] = read_xray(image.path, side, drafts)
        except InputError as error:
            errors[image] = error
    for image, fault in errors.items():
        if indispensable(image, list(read)):
            raise fault

    stated = {image: _FRONTALNESS[xray.view or image.view] for image, xray in read.items()}
    ranks = {image: float(rank) for image, rank in stated.items()}
    if len(set(stated.values())) < len(stated):
        for place, image in enumerate(read):
            # Too small to outweigh what is stated.
            ranks[image] += (symmetry(read[image].pixels) + _MARGIN * (place == 0)) / 4
    ranked = sorted(read, key=ranks.__getitem__, reverse=True)
    chosen = ranked[:1] + ranked[1:][-1:]
    return Views(
        tuple(image.path for image in chosen),
        tuple(read[image].pixels for image in chosen),
        by_symmetry=len(read) > 1 and not any(stated.values()),
        first_view=read[chosen[0]].view or chosen[0].view,
        is_drafted=any(read[image].is_drafted for image in chosen),
    )


def symmetry(pixels: Pixels) -> float:
    """From -1 to 1. A chest is about symmetric from the front, and not from the side."""
    small = Image.fromarray(pixels).resize((_SMALL_SIDE,) * 2, Image.Resampling.BILINEAR)
    rows, middle, correlations = np.asarray(small), _SMALL_SIDE // 2, []
    for centre in range(middle - _MOST_SHIFT, middle + _MOST_SHIFT + 1):
        window = rows[:, centre - _HALF_WIDTH : centre + _HALF_WIDTH]
        window = window - window.mean(1, keepdims=True)
        correlations.append((window * window[:, ::-1]).sum() / ((window**2).sum() or 1))
    return float(max(correlations))
