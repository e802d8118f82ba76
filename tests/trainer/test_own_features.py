"""Backbones and features that users bring."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from rewardtune import Generator
from rewardtune.trainer.data import features as feature_module
from rewardtune.trainer.data import own_backbone
from rewardtune.trainer.data.features import raw_features
from rewardtune.trainer.data.studies import FEATURES_FILE, STATISTICS_FILE, read_index
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.evaluation.measuring import evaluate
from rewardtune.trainer.generation.exported import export_files
from rewardtune.trainer.importing.build import build_dataset
from rewardtune.trainer.importing.provenance import read_left_out, study_images
from rewardtune.trainer.storage.allowed_paths import AllowedPaths, PathNotAllowedError
from rewardtune.trainer.training.pretrain import pretrain
from tests.trainer.conftest import DEMO, ignore
from tests.trainer.data.made_up import SETTINGS, look, write_manifest

PIXELS = np.random.default_rng(0).random((56, 56), np.float32)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_manifest(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="module")
def given(source):
    random = np.random.default_rng(0)
    ids = [each.study.id for each in look(source).kept]
    return {study: random.integers(9, size=(3, 5)).astype(np.float32) for study in ids}


def as_npz(given, folder):
    np.savez(folder / "features.npz", **given)
    return folder / "features.npz"


def as_safetensors(given, folder):
    tensors = {study: torch.from_numpy(values).bfloat16() for study, values in given.items()}
    save_file(tensors, folder / "features.safetensors")
    return folder / "features.safetensors"


def as_folder(given, folder):
    (folder / "features").mkdir()
    for study, values in given.items():
        np.save(folder / "features" / f"{study}.npy", values.astype(np.float64))
    return folder / "features"


def build(source, folder, settings=SETTINGS, **options):
    return build_dataset(source, None, settings, folder, ignore, **options)


def exported_model(dataset, folder):
    pretrain(dataset, replace(DEMO.pretraining, epochs=1, width=8), folder / "base", ignore)
    files = export_files(dataset, folder / "base/model.safetensors", DEMO.decoding, {}, {}, {})
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.read_bytes())
    _, written = evaluate(dataset, folder / "base", "val", DEMO.decoding)
    return Generator.load(folder), written


def save_backbone(folder, kind="Dinov2", seed=0):
    import transformers

    sizes = {
        "Dinov2": {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2},
        "ViT": {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2},
        "ResNet": {"hidden_sizes": [8], "depths": [1], "layer_type": "basic"},
    }[kind]
    torch.manual_seed(seed)
    config = getattr(transformers, f"{kind}Config")(**sizes)
    network = transformers.AutoModel.from_config(config).eval()
    network.save_pretrained(folder)
    transformers.ViTImageProcessor(image_mean=[0.2] * 3, image_std=[0.5] * 3).save_pretrained(
        folder
    )
    own_backbone._load.cache_clear()
    feature_module._load_backbone.cache_clear()
    return network


def test_given_features_are_stored_alike_from_every_form(source, given, tmp_path):
    ids = set()
    for save in (as_npz, as_safetensors, as_folder):
        folder = tmp_path / save.__name__
        ids.add(build(source, folder, features=save(given, tmp_path)).content_id)
        mean, spread = np.load(folder / STATISTICS_FILE)
        expected = [given[study.id] for study in read_index(folder).studies]
        np.testing.assert_allclose(
            np.load(folder / FEATURES_FILE) * spread + mean, expected, atol=0.01
        )
    assert len(ids) == 1
    other = as_npz({study: values[::-1] for study, values in given.items()}, tmp_path)
    assert build(source, tmp_path / "other", features=other).content_id not in ids


def test_a_study_without_features_is_listed(source, given, tmp_path):
    first, *others = given
    vectors = as_npz({study: given[study][0] for study in others}, tmp_path)
    build(source, tmp_path / "dataset", features=vectors)
    left_out = read_left_out(tmp_path / "dataset")
    assert [(each.study, each.reason) for each in left_out] == [(first, "no features")]
    assert np.load(tmp_path / "dataset" / FEATURES_FILE).shape == (len(others), 1, 5)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (np.zeros((2, 3, 5)), r"must be \[regions, channels\]"),
        (np.zeros((5, 3)), r"shape is \(5, 3\), but others' \(3, 5\)"),
        (np.full((3, 5), np.nan), "finite"),
        (np.full((3, 5), 1e6), "finite"),
        (np.array([{}], object), "pickle"),
    ],
)
def test_bad_features_are_refused_by_study(source, given, tmp_path, last, cause):
    study = list(given)[-1]
    with pytest.raises(InputError, match=f"{study}.*{cause}"):
        build(source, tmp_path / "dataset", features=as_npz(given | {study: last}, tmp_path))


def test_features_under_other_ids_or_in_another_format_are_refused(source, given, tmp_path):
    renamed = as_npz({f"{study}.png": values for study, values in given.items()}, tmp_path)
    with pytest.raises(InputError, match=r"no study is left.*ids are like '.*\.png'"):
        build(source, tmp_path / "dataset", features=renamed)
    with pytest.raises(InputError, match=r"give an \.npz or"):
        build(source, tmp_path / "dataset", features=renamed.rename(tmp_path / "features.pt"))


def test_features_are_read_only_where_it_is_allowed(source, given, tmp_path):
    folder = as_folder(given, tmp_path)
    linked = next(folder.iterdir())
    linked.symlink_to(linked.rename(tmp_path / "elsewhere.npy"))
    allowed = AllowedPaths.inside([source, folder])
    with pytest.raises(PathNotAllowedError):
        build(source, tmp_path / "dataset", features=folder, allowed=allowed)


def test_a_model_of_given_features_writes_from_features_alone(source, given, tmp_path):
    build(source, tmp_path / "dataset", features=as_npz(given, tmp_path))
    generator, written = exported_model(tmp_path / "dataset", tmp_path)
    reports = generator.write_from_features([given[each.study] for each in written])
    assert reports == [each.candidate for each in written]
    with pytest.raises(InputError, match="computed elsewhere"):
        generator.write(*study_images(tmp_path / "dataset", written[0].study))
    with pytest.raises(InputError, match=r"shape \(3, 5\)"):
        generator.write_from_features([np.zeros(5)])


@pytest.mark.parametrize("kind", ["Dinov2", "ViT", "ResNet"])
def test_a_backbone_gives_its_last_map_without_a_class_token(tmp_path, kind):
    network = save_backbone(tmp_path, kind)
    settings = replace(SETTINGS, backbone="mine", image_side=56, regions=1)
    rows = raw_features([[PIXELS]], settings, own_backbone.identify(str(tmp_path)))

    colour = (torch.from_numpy(PIXELS).expand(1, 3, -1, -1) - 0.2) / 0.5
    last = network(colour, **{"interpolate_pos_encoding": True} if kind == "ViT" else {})[0][0]
    expected = last.mean((1, 2)) if kind == "ResNet" else last[1:].mean(0)
    np.testing.assert_allclose(rows[0, 0], expected.detach().repeat(2), atol=5e-3)


def test_a_backbone_counts_by_its_weights(source, tmp_path):
    backbone, settings = tmp_path / "backbone", replace(SETTINGS, backbone="mine")
    save_backbone(backbone)
    first = build(source, tmp_path / "first", settings, backbone_location=str(backbone))
    generator, written = exported_model(tmp_path / "first", tmp_path)
    images = study_images(tmp_path / "first", written[0].study)
    assert generator.write(*images) == written[0].candidate

    save_backbone(backbone, seed=1)
    second = build(source, tmp_path / "second", settings, backbone_location=str(backbone))
    assert second.content_id != first.content_id
    with pytest.raises(InputError, match="no longer has the weights"):
        generator.write(*images)


def test_a_backbone_that_is_not_registered_or_not_there_is_refused(source, tmp_path):
    settings = replace(SETTINGS, backbone="mine")
    with pytest.raises(InputError, match="no backbone named 'mine'"):
        build(source, tmp_path / "dataset", settings)
    with pytest.raises(InputError, match="cannot load the backbone"):
        build(source, tmp_path / "dataset", settings, backbone_location=str(tmp_path))
