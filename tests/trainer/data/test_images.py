import io
import os

import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset

from rewardtune.trainer.data.images import read_xray, thumbnail
from rewardtune.trainer.data.views import ListedImage, read_views
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.importing.unreported import list_studies
from tests.trainer.data.made_up import Case, picture, save_dicom

GREY = np.arange(24 * 32).reshape(24, 32).astype(np.uint8)
DEEP = GREY.astype(np.uint16)
INVERTED = {"PhotometricInterpretation": "MONOCHROME1"}
TURNED = Image.Exif()
TURNED[0x0112] = 6


def png(pixels, mode=None, **options):
    image = Image.fromarray(pixels)
    return lambda path: (image.convert(mode) if mode else image).save(path, "PNG", **options)


def lookup_table(first, bits):
    """It gives back GREY for 16 * GREY + first."""
    table = Dataset()
    table.add_new("LUTDescriptor", "SS" if first < 0 else "US", [4096, first, bits])
    table.add_new("LUTData", "OW", (np.arange(4096) // 16).astype("<u2").tobytes())
    return {"VOILUTSequence": [table]}


FORMS = {
    **{mode: png(GREY, mode) for mode in ("RGB", "RGBA", "LA", "P")},
    "16 bits": png(DEEP * 257),
    "12 bits in 16": png(DEEP * 16),
    "turned by EXIF": png(np.rot90(GREY), exif=TURNED),
    "DICOM, 8 bits": lambda path: save_dicom(path, GREY, 8),
    "DICOM, 16 bits": lambda path: save_dicom(path, DEEP * 257),
    "DICOM, MONOCHROME1": lambda path: save_dicom(path, 4095 - DEEP * 16, 12, **INVERTED),
    "DICOM, signed": lambda path: save_dicom(path, GREY.astype(np.int16) - 100),
    "DICOM, compressed": lambda path: save_dicom(path, DEEP * 3, compressed=True),
    "DICOM, rescaled": lambda path: save_dicom(
        path, 255 - DEEP, RescaleSlope=-2, RescaleIntercept=9
    ),
    "DICOM, a table of 8 bits": lambda path: save_dicom(path, DEEP * 16, **lookup_table(0, 8)),
    "DICOM, rescaled into a table": lambda path: save_dicom(
        path, DEEP * 16, RescaleSlope=1, RescaleIntercept=50, **lookup_table(50, 12)
    ),
    "DICOM, windowed": lambda path: save_dicom(
        path, np.where(GREY == 255, 60_000, DEEP + 100), WindowCenter=228, WindowWidth=256
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("save", FORMS.values(), ids=FORMS)
def test_the_same_picture_reads_alike_in_every_form(tmp_path, save):
    save(file := tmp_path / "no suffix")
    expected = np.asarray(Image.fromarray(GREY / np.float32(255)).resize((16, 16), Image.BILINEAR))
    for given in (file, io.BytesIO(file.read_bytes())):
        np.testing.assert_allclose(read_xray(given, 16).pixels, expected, atol=1e-6)
    np.testing.assert_array_equal(Image.open(io.BytesIO(thumbnail(file, 512))), GREY)


def test_a_jpeg_reads_as_the_png_of_its_pixels(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.jpg")
    Image.open(tmp_path / "a.jpg").save(tmp_path / "a.png")
    np.testing.assert_array_equal(*(read_xray(file, 16).pixels for file in tmp_path.iterdir()))


def cut(save):
    def write(path):
        save(path)
        path.write_bytes(path.read_bytes()[:-40])

    return write


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda path: None, "no such file"),
        (os.mkfifo, "no such file"),
        (lambda path: path.touch(), "not PNG, JPEG or DICOM"),
        (lambda path: Image.fromarray(GREY).save(path, "GIF"), "not PNG, JPEG or DICOM"),
        (cut(png(picture(0, "lateral"))), "cut short"),
        (cut(FORMS["DICOM, 16 bits"]), "cut short"),
        (lambda path: save_dicom(path, np.stack([DEEP, DEEP])), "2 frames"),
        (lambda path: save_dicom(path, DEEP, Rows=60_000, Columns=60_000), "60,000 x 60,000"),
        (lambda path: Image.new("1", (8001, 8000)).save(path, "PNG"), "8,001 x 8,000 pixels"),
        (lambda path: Image.new("1", (14_000,) * 2).save(path, "PNG"), "over 64,000,000 pixels$"),
    ],
)
def test_an_unreadable_image_is_named_with_its_cause(tmp_path, save, cause):
    save(tmp_path / "bad")
    with pytest.raises(InputError, match=f"cannot read the image .*bad: .*{cause}"):
        read_xray(tmp_path / "bad", 16)


def chosen(folder, *images):
    listed = [ListedImage(folder / name, view) for name, view in images]
    return [path.name for path in read_views(listed, 32).paths]


def test_a_header_outranks_the_source_and_the_source_outranks_symmetry(tmp_path):
    for name, view in {"even": "frontal", "uneven": "lateral"}.items():
        Case(1).save(tmp_path / name, view)
    save_dicom(tmp_path / "PA", picture(1, "lateral"), 8, ViewPosition="PA")
    save_dicom(tmp_path / "LL", picture(1, "frontal"), 8, ViewPosition="LL")
    assert chosen(tmp_path, ("uneven", None), ("even", None)) == ["even", "uneven"]
    assert chosen(tmp_path, ("even", "lateral"), ("uneven", None)) == ["uneven", "even"]
    assert chosen(tmp_path, ("LL", "frontal"), ("even", None), ("PA", "lateral")) == ["PA", "LL"]


def test_a_study_does_without_a_third_image_but_not_without_a_view(tmp_path):
    for name in "ab":
        Case(1).save(tmp_path / name, "frontal")
    assert chosen(tmp_path, ("gone", "frontal"), ("a", "frontal"), ("b", "lateral")) == ["a", "b"]
    with pytest.raises(InputError, match="gone"):
        chosen(tmp_path, ("gone", "lateral"), ("a", "frontal"), ("b", "frontal"))


def test_studies_without_reports_are_listed_from_a_folder_or_a_manifest(tmp_path):
    files = {
        "a_Lateral.png": "lateral",
        "a_Frontal.png": "frontal",
        "bilateral.png": "frontal",
        "ward/c/1.png": "lateral",
        "ward/c/2.png": "frontal",
    }
    for name, view in files.items():
        Case(1).save(tmp_path / name, view)
    save_dicom(tmp_path / "1.2.840", DEEP)
    (tmp_path / "ward/up").symlink_to(tmp_path)
    (tmp_path / "list.csv").write_text("Frontal\nbilateral.png\ngone.png\n")

    def listed(path):
        return {study.id: [image.name for image in study.images] for study in list_studies(path)}

    assert listed(tmp_path) == {
        "1.2.840": ["1.2.840"],
        "a": ["a_Frontal.png", "a_Lateral.png"],
        "bilateral.png": ["bilateral.png"],
        "ward/c": ["2.png", "1.png"],
    }
    assert listed(tmp_path / "list.csv") == {name: [name] for name in ("bilateral.png", "gone.png")}
