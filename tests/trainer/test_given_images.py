"""What `generate` makes of the images that it is given."""

import numpy as np
import pytest
from PIL import Image

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.generation.generator import Generator
from rewardtune.trainer.generation.given_images import read_given
from tests.support.releases import VERSIONS, Release
from tests.trainer.data.made_up import picture, save_dicom

MARKED = np.zeros((256, 256), np.uint8)
MARKED[10:30, 10:20] = 255
BLANKS = {
    "black": np.zeros((64, 64), np.uint8),
    "white": np.full((64, 64), 255, np.uint8),
    "a marker alone": MARKED,
    "noise": np.random.default_rng(0).normal(30, 2, (512, 512)).astype(np.uint8),
}


@pytest.fixture
def files(tmp_path):
    return [
        save_dicom(tmp_path / position, picture(1, view), 8, ViewPosition=position)
        for view, position in (("frontal", "AP"), ("lateral", "LL"))
    ]


@pytest.mark.parametrize("pixels", BLANKS.values(), ids=BLANKS)
def test_a_blank_image_is_refused_as_either_view(files, tmp_path, pixels):
    Image.fromarray(pixels).save(blank := tmp_path / "empty.png")
    for given in ([blank], [files[0], blank]):
        with pytest.raises(InputError, match=r"empty\.png is blank"):
            read_given(given, 32, True)


def test_headers_put_the_views_in_order(files):
    right, wrong = (read_given(given, 32, True) for given in (files, files[::-1]))
    np.testing.assert_array_equal(right.pixels, wrong.pixels)
    assert right.notes == []
    assert "swapped" in wrong.notes[0]


def test_it_is_said_when_one_image_stands_for_both(files):
    frontal, lateral = files
    alone, twice, side = (
        read_given(given, 32, True).notes for given in ([frontal], [frontal, frontal], [lateral])
    )
    assert alone == twice
    assert alone[0].startswith("One image stood for both views")
    assert side[0].startswith(alone[0])
    assert "it is a lateral" in side[0]


def test_an_export_warns_of_a_single_image(files, tmp_path):
    generator = Generator.load(Release(VERSIONS[0], tmp_path).exported)
    with pytest.warns(UserWarning, match="One image stood for both.*never trained on a lone"):
        generator.write(files[0])
