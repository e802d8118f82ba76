"""The one reader of X-rays: PNG, JPEG and DICOM, told apart by content. It needs no torch."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.limits import MAX_IMAGE_PIXELS

ImageFile = Path | BinaryIO
Pixels = NDArray[np.float32]
View = Literal["frontal", "lateral"]

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".dcm", ".dicom")

_VIEWS: dict[str, View] = {
    **dict.fromkeys(("frontal", "pa", "ap"), "frontal"),
    **dict.fromkeys(("lateral", "lat", "ll", "rl"), "lateral"),
}
_DICOM_PREAMBLE = 128
# Larger DICOM elements, the pixels among them, are read only once the header has been checked.
_DICOM_DEFERRED_BYTES = 2**16


@dataclass(frozen=True)
class Xray:
    pixels: Pixels
    """From 0 for the picture's darkest value to 1 for its brightest, bone being bright."""
    view: View | None
    """As a DICOM header states it."""


def view_named(position: str) -> View | None:
    """The view that a table's or a DICOM header's position stands for, such as `PA` or `LL`."""
    return _VIEWS.get(position.strip().lower())


def read_xray(file: ImageFile, side: int) -> Xray:
    """Scaled to [side, side], whatever its shape."""
    whole = _read(file)
    square = Image.fromarray(whole.pixels).resize((side, side), Image.Resampling.BILINEAR)
    return Xray(np.asarray(square), whole.view)


def thumbnail(file: ImageFile, longest_side: int) -> bytes:
    """A PNG in the picture's own shape."""
    image = Image.fromarray((255 * _read(file).pixels).round().astype(np.uint8))
    image.thumbnail((longest_side, longest_side))
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()


def is_dicom(stream: BinaryIO) -> bool:
    """Leaves the stream at its start."""
    stream.seek(_DICOM_PREAMBLE)
    mark = stream.read(4)
    stream.seek(0)
    return mark == b"DICM"


def _read(file: ImageFile) -> Xray:
    try:
        if not isinstance(file, Path):
            return _decode(file)
        if not file.is_file():  # Opening a pipe would wait for ever.
            raise InputError("there is no such file")
        with file.open("rb") as stream:
            return _decode(stream)
    except UnidentifiedImageError:
        cause = "it is not PNG, JPEG or DICOM"
    except MemoryError:
        raise
    except Exception as error:  # The decoders raise nearly anything on a damaged file.
        cause = getattr(error, "strerror", None) or str(error)
    name = f" {file}" if isinstance(file, Path) else ""
    raise InputError(f"cannot read the image{name}: {cause}")


def _decode(stream: BinaryIO) -> Xray:
    values, view = _dicom(stream) if is_dicom(stream) else (_png_or_jpeg(stream), None)
    # Files seldom use, or even state, their whole range. The picture's own makes all depths alike.
    darkest, brightest = values.min(), values.max()
    if not np.isfinite(brightest - darkest):
        raise InputError("its pixels are not all finite")
    values -= darkest
    values /= (brightest - darkest) or 1
    return Xray(values, view)


def _png_or_jpeg(stream: BinaryIO) -> Pixels:
    with Image.open(stream, formats=("PNG", "JPEG")) as image:
        _check_size(*image.size)
        ImageOps.exif_transpose(image, in_place=True)
        is_grey = image.mode in ("L", "I", "I;16")
        return np.array(image if is_grey else image.convert("L"), np.float32)


def _dicom(stream: BinaryIO) -> tuple[Pixels, View | None]:
    try:
        import pydicom
        from pydicom.pixels.processing import apply_modality_lut, apply_voi_lut
    except ImportError:
        raise InputError(
            "DICOM needs pydicom: run `pip install '.[dicom]'` in rewardtune's source folder"
        ) from None

    dicom = pydicom.dcmread(stream, defer_size=_DICOM_DEFERRED_BYTES)
    if "Rows" not in dicom:
        raise InputError("it is DICOM, but holds no picture")
    _check_size(dicom.Columns, dicom.Rows)
    if (frames := int(dicom.get("NumberOfFrames") or 1)) > 1:
        raise InputError(f"it has {frames} frames, and an X-ray has one")
    if (kind := dicom.PhotometricInterpretation) not in ("MONOCHROME1", "MONOCHROME2"):
        raise InputError(f"its pixels are {kind}, and an X-ray's are MONOCHROME1 or MONOCHROME2")
    values = apply_modality_lut(dicom.pixel_array, dicom)
    if tables := dicom.get("VOILUTSequence"):
        # pydicom keeps a table's indices in the type of its entries: in 8 bits they would wrap.
        tables[0].LUTDescriptor[2] = 16
        values = np.rint(values).astype(np.int32)
    shown = apply_voi_lut(values, dicom).astype(np.float32)
    position = str(dicom.get("ViewPosition") or "")
    return -shown if kind == "MONOCHROME1" else shown, view_named(position)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_IMAGE_PIXELS:
        raise InputError(f"it has {width:,} x {height:,} pixels, over {MAX_IMAGE_PIXELS:,} in all")
