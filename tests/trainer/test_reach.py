from pathlib import Path

import pytest

from rewardtune.trainer.storage.allowed_paths import ANYWHERE, AllowedPaths, PathNotAllowedError


@pytest.fixture
def root(tmp_path):
    for file in ("data/sub/image.png", "data-private/image.png"):
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).touch()
    links = {
        "alias": "data",
        "data/in.png": "sub/image.png",
        "data/out": "../data-private",
        "data/dangling": "../data-private/new",
        "data/loop": "loop",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(target)
    return tmp_path


@pytest.mark.parametrize("path", ["data", "data/in.png", "alias/sub/../sub/image.png", "data/new"])
def test_a_path_that_ends_inside_keeps_its_name(root, path):
    assert AllowedPaths.inside([root / "alias"]).admit(root / path) == root / path


@pytest.mark.parametrize(
    "path",
    [
        "data/..",
        "data-private/image.png",
        "data/../data-private/image.png",
        "data/out/image.png",
        "data/out/new",
        "data/out/../new",
        "data/dangling",
        "data/new/../out/image.png",
        "data/loop/../out/image.png",
        "data/" + "long" * 2000,
    ],
    ids=lambda path: repr(path[:40]),
)
def test_a_path_that_leads_outside_is_refused(root, path):
    with pytest.raises(PathNotAllowedError, match="--data-folder"):
        AllowedPaths.inside([root / "data"]).admit(root / path)


def test_making_a_new_paths_parents_makes_nothing_outside(root):
    AllowedPaths.inside([root / "data"]).admit(root / "new/../data/export").mkdir(parents=True)
    assert (root / "data/export").is_dir()
    assert not (root / "new").exists()


def test_no_folders_admit_nothing_and_anywhere_everything(root):
    with pytest.raises(PathNotAllowedError, match="it has none"):
        AllowedPaths.inside([]).admit(root)
    assert ANYWHERE.admit(Path("../x")) == Path("../x")
