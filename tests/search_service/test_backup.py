"""What a backup keeps of the things that a user's own trainer leaves in its folder."""

import io
import os
import shutil
import subprocess
import tarfile
from contextlib import closing

import pytest

from rewardtune.search_service.home import Home
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.upkeep.backup import archive
from rewardtune.trainer.storage.files import atomic_path


@pytest.fixture
def home(tmp_path):
    home = Home.open(tmp_path / "home")
    home.model("key").mkdir(parents=True)
    return home


def packed(home):
    with closing(Database(home.database)) as database:
        return b"".join(archive(home, database))


def test_a_trainers_folder_is_restored_whole(home, tmp_path):
    folder, content = home.model("key"), os.urandom(2**20 + 3)
    for name in ("step 9/.metadata", "step 9/__0_0.distcp", ".hydra/config.yaml", "run.sh"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / "run.sh").chmod(0o755)
    (folder / "empty").mkdir()
    (folder / "last").symlink_to("step 9")
    (folder / "best").symlink_to(folder / "step 9")
    (folder / "data").symlink_to(tmp_path / "elsewhere")
    names = {path.relative_to(folder) for path in folder.rglob("*")}

    restored = Home.open(tmp_path / "restored")
    subprocess.run(["tar", "-x", "-C", restored.root], input=packed(home), check=True)
    shutil.rmtree(home.root)
    folder = restored.model("key")
    assert {path.relative_to(folder) for path in folder.rglob("*")} == names
    for name in ("last/.metadata", "best/.metadata", ".hydra/config.yaml"):
        assert (folder / name).read_bytes() == content
    assert (folder / "data").readlink() == tmp_path / "elsewhere"
    assert (folder / "run.sh").stat().st_mode & 0o777 == 0o700


def test_a_backup_holds_no_secret_no_pipe_and_no_half_written_file(home):
    folder, token = home.model("key"), home.token()
    (folder / "link").symlink_to(home.root / "token")
    (folder / "linked folder").symlink_to(home.root)
    os.mkfifo(folder / "pipe")
    with atomic_path(home.checkpoint("key")) as partial:
        partial.write_text("half")
        content = packed(home)
    assert token.encode() not in content
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        assert [member.name for member in tar if member.isfile()] == ["rewardtune.db"]
