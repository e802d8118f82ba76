"""The images that a report is asked for: checked, and put in order as an import would."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rewardtune.trainer.data.images import Pixels, View, is_blank
from rewardtune.trainer.data.views import ListedImage, read_views
from rewardtune.trainer.errors import InputError

_VIEWS: tuple[View, ...] = ("frontal", "lateral")
_ONE_IMAGE = "One image stood for both views, so what only the other would show is a guess."
_NEVER_ONE_IMAGE = "This model was never trained on a lone image, and may misread it."
_LATERAL_ALONE = "Its header says that it is a lateral, and the model read it as a frontal."
_SWAPPED = "The two images were swapped, going by their DICOM headers."


@dataclass(frozen=True)
class GivenImages:
    pixels: tuple[Pixels, ...]
    notes: list[str]


def read_given(
    files: Sequence[Path], side: int, lateral_is_optional: bool, drafts: bool = False
) -> GivenImages:
    if not 1 <= len(files) <= len(_VIEWS):
        raise InputError("a study needs one image, or a frontal and then a lateral one")
    views = read_views(list(map(ListedImage, files, _VIEWS)), side, drafts)
    for file, pixels in zip(views.paths, views.pixels, strict=True):
        if is_blank(pixels):
            raise InputError(f"the image {file} is blank")
    if not np.array_equal(views.pixels[0], views.pixels[-1]):
        return GivenImages(views.pixels, [_SWAPPED] * (views.paths[0] != files[0]))
    said = [_ONE_IMAGE]
    if views.first_view == "lateral":
        said.append(_LATERAL_ALONE)
    if not lateral_is_optional:
        said.append(_NEVER_ONE_IMAGE)
    return GivenImages(views.pixels, [" ".join(said)])
