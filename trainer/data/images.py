"""The one reader of X-rays: PNG, JPEG and DICOM, told apart by content. It needs no torch."""

import io
import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from rewardtune.trainer.errors import InputError, why_unreadable
from rewardtune.trainer.limits import MAX_IMAGE_PIXELS

ImageFile = Path | BinaryIO
Pixels = NDArray[np.float32]
View = Literal["frontal", "lateral"]

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".dcm", ".dicom")

_VIEWS: dict[str, View] = {
    **dict.fromkeys(("frontal", "pa", "ap", "posteroanterior", "anteroposterior"), "frontal"),
    **dict.fromkeys(("aphorizontal", "apaxial", "apsupine", "aperect", "apportable"), "frontal"),
    **dict.fromkeys(("lateral", "lat", "l", "ll", "rl", "llat", "rlat"), "lateral"),
    **dict.fromkeys(("leftlateral", "rightlateral", "xtablelateral"), "lateral"),
}
_DICOM_PREAMBLE = 128
# Without a preamble, a file begins with the mark, or with an early element of group 2 or 8.
_BARE_DICOM = re.compile(rb"DICM\x02\0|[\x02\x08]\0[\0-\x20]\0|\0\x08\0[\0-\x20]")
_LONGEST_VIEW_NAME = 24
_SMALLEST_DRAFT = 256  # Below this side, there is no time left to gain.
# Of a picture's range, between its darker and its brighter regions. IU X-Ray's least is 0.3.
_COARSE_SIDE, _LEAST_CONTRAST = 8, 0.02


@dataclass(frozen=True)
class Xray:
    pixels: Pixels
    """From 0 for the picture's darkest value to 1 for its brightest, bone being bright."""
    view: View | None
    """As a DICOM header states it."""
    is_drafted: bool = False
    """It is a large JPEG, which the decoder scaled down as it read."""


def view_named(position: str) -> View | None:
    """The view that a table's or a DICOM header's position stands for, such as `PA` or `LL`."""
    name = unicodedata.normalize("NFKC", position[:_LONGEST_VIEW_NAME]).lower()
    return _VIEWS.get(re.sub(r"[\W_]", "", name))


def read_xray(file: ImageFile, side: int, drafts: bool = False) -> Xray:
    """Scaled to [side, side], whatever its shape. Drafts are faster, and differ a little."""
    whole = _read(file, max(2 * side, _SMALLEST_DRAFT) if drafts else None)
    square = Image.fromarray(whole.pixels).resize((side, side), Image.Resampling.BILINEAR)
    return replace(whole, pixels=np.asarray(square))


def thumbnail(file: ImageFile, longest_side: int) -> bytes:
    """A PNG in the picture's own shape."""
    image = Image.fromarray((255 * _read(file, longest_side).pixels).round().astype(np.uint8))
    image.thumbnail((longest_side, longest_side))
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()


def is_dicom(stream: BinaryIO) -> bool:
    """Leaves the stream at its start."""
    stream.seek(0)
    start = stream.read(_DICOM_PREAMBLE + 4)
    stream.seek(0)
    return start[_DICOM_PREAMBLE:] == b"DICM" or bool(_BARE_DICOM.match(start))


def is_blank(pixels: Pixels) -> bool:
    """Also where it has only a detector's noise, or a side marker."""
    coarse = Image.fromarray(pixels).resize((_COARSE_SIDE,) * 2, Image.Resampling.BOX)
    darker, brighter = np.quantile(np.asarray(coarse), (0.05, 0.95))
    return bool(brighter - darker < _LEAST_CONTRAST)


def _read(file: ImageFile, draft_side: int | None) -> Xray:
    try:
        if not isinstance(file, Path):
            return _decode(file, draft_side)
        if not file.is_file():  # Opening a pipe would wait for ever.
            raise InputError("there is no such file")
        with file.open("rb") as stream:
            return _decode(stream, draft_side)
    except UnidentifiedImageError:
        cause = "it is not PNG, JPEG or DICOM"
    except Image.DecompressionBombError:
        cause = f"it has over {MAX_IMAGE_PIXELS:,} pixels"
    except InputError as error:
        cause = str(error)
    except MemoryError:
        raise
    except Exception as error:  # The decoders raise nearly anything on a damaged file.
        cause = why_unreadable(error)
    name = f" {file}" if isinstance(file, Path) else ""
    raise InputError(f"cannot read the image{name}: {cause}")


def _decode(stream: BinaryIO, draft_side: int | None) -> Xray:
    xray = Xray(*_dicom(stream)) if is_dicom(stream) else _png_or_jpeg(stream, draft_side)
    values = xray.pixels
    # Files seldom use, or even state, their whole range. The picture's own makes all depths alike.
    darkest, brightest = values.min(), values.max()
    if not np.isfinite(brightest - darkest):
        raise InputError("its pixels are not all finite")
    values -= darkest
    values /= (brightest - darkest) or 1
    return xray


def _png_or_jpeg(stream: BinaryIO, draft_side: int | None) -> Xray:
    with Image.open(stream, formats=("PNG", "JPEG")) as image:
        _check_size(*image.size)
        whole = image.size
        if draft_side:  # By a half, a quarter or an eighth, if both sides stay this long.
            image.draft(None, (draft_side, draft_side))
        is_drafted = image.size != whole
        ImageOps.exif_transpose(image, in_place=True)
        is_grey = image.mode in ("L", "I", "I;16")
        return Xray(
            np.array(image if is_grey else image.convert("L"), np.float32), None, is_drafted
        )


def _dicom(stream: BinaryIO) -> tuple[Pixels, View | None]:
    try:
        from rewardtune.trainer.data.dicom import open_dicom, shown
    except ImportError as error:
        raise InputError(
            f"DICOM needs {error.name}: run `pip install '.[dicom]'` in rewardtune's source folder"
        ) from None

    dicom = open_dicom(stream)
    _check_size(dicom.Columns, dicom.Rows)
    return shown(dicom), view_named(str(dicom.get("ViewPosition") or ""))


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_IMAGE_PIXELS:
        raise InputError(f"it has {width:,} x {height:,} pixels, over {MAX_IMAGE_PIXELS:,} in all")
