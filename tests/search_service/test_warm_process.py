import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from rewardtune.search_service.errors import WorkerLostError
from rewardtune.search_service.processes import warm_process
from rewardtune.search_service.processes.warm_process import WarmProcess
from tests.support.server import until


def test_it_is_kept_until_it_dies_or_idles(tmp_path, monkeypatch):
    process = WarmProcess(tmp_path / "log")
    first = process.call(os.getpid)
    assert process.call(os.getpid) == first != os.getpid()
    with pytest.raises(WorkerLostError, match="code 3"):
        process.call(partial(os._exit, 3))
    monkeypatch.setattr(warm_process, "IDLE_SECONDS", 0)
    second = process.call(os.getpid)
    assert second != first
    until(lambda: not psutil.pid_exists(second))


def test_closing_ends_a_call_under_way(tmp_path):
    process, begun = WarmProcess(tmp_path / "log"), tmp_path / "begun"
    endless = f"open({str(begun)!r}, 'w'), __import__('time').sleep(3600)"
    with ThreadPoolExecutor() as pool:
        call = pool.submit(process.call, partial(eval, endless, {}))
        until(begun.exists)
        process.close()
    assert isinstance(call.exception(), WorkerLostError)
