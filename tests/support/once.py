"""What is slow to build is built by one of xdist's workers, and read by all."""

import os
import pickle
import shutil

from filelock import FileLock


def built_once(tmp_path_factory, name, build):
    """The folder that `build` filled, and what it returned. No test may change that folder."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / f"shared-{name}"
    returned = folder.with_suffix(".returned")
    with FileLock(folder.with_suffix(".lock")):
        if not returned.exists():
            shutil.rmtree(folder, ignore_errors=True)  # Another worker's build may have failed.
            folder.mkdir()
            returned.write_bytes(pickle.dumps(build(folder)))
    return folder, pickle.loads(returned.read_bytes())
