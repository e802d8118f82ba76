"""The decoder scales large JPEGs as it reads, and a model reads them as its dataset did."""

import numpy as np
import pytest
from PIL import Image

from rewardtune.trainer.data.features import standardised
from rewardtune.trainer.data.images import read_xray
from rewardtune.trainer.data.studies import FEATURES_FILE, STATISTICS_FILE, read_index
from rewardtune.trainer.generation.exported import Companions
from rewardtune.trainer.generation.generator import Generator
from rewardtune.trainer.importing.build import build_dataset
from rewardtune.trainer.importing.provenance import study_images
from rewardtune.trainer.settings import Decoding
from tests.support.releases import Release
from tests.trainer.conftest import ignore
from tests.trainer.data.made_up import SETTINGS, write_r2gen
from tests.trainer.test_own_features import exported_model


@pytest.mark.parametrize(
    ("kind", "size", "side", "is_drafted"),
    [
        ("JPEG", (900, 1100), 224, True),
        ("JPEG", (890, 1100), 224, False),
        ("JPEG", (500, 500), 32, False),
        ("PNG", (900, 1100), 224, False),
    ],
)
def test_only_a_far_larger_jpeg_is_drafted(tmp_path, kind, size, side, is_drafted):
    Image.radial_gradient("L").resize(size).save(file := tmp_path / "x-ray", kind)
    whole, drafted = read_xray(file, side), read_xray(file, side, drafts=True)
    assert (whole.is_drafted, drafted.is_drafted) == (False, is_drafted)
    assert np.array_equal(whole.pixels, drafted.pixels) != is_drafted
    np.testing.assert_allclose(drafted.pixels, whole.pixels, atol=0.02)


def test_a_model_reads_a_large_jpeg_as_its_import_did(tmp_path, monkeypatch):
    source, dataset = write_r2gen(tmp_path / "source"), tmp_path / "dataset"
    for file in source.glob("images/CXR1_*/*"):
        Image.open(file).resize((600, 600)).save(file, "JPEG")
    build_dataset(source, None, SETTINGS, dataset, ignore)
    row = [study.id for study in read_index(dataset).studies].index("CXR1_IM-1")
    (export := tmp_path / "export").mkdir()
    exported, _ = exported_model(dataset, export)

    seen = []
    monkeypatch.setattr(Generator, "_write", lambda _, raw: seen.append(raw) or [""])
    for generator in (exported, Generator.of(dataset, export / "base", Decoding())):
        generator.write(*study_images(dataset, "CXR1_IM-1"))
    assert read_index(dataset).drafts
    features = standardised(np.concatenate(seen), np.load(dataset / STATISTICS_FILE))
    np.testing.assert_array_equal(features, np.load(dataset / FEATURES_FILE)[[row, row]])


def test_a_model_of_the_first_release_reads_them_whole(tmp_path):
    assert not Companions.of_export(Release("0.1.0", tmp_path).exported).drafts
