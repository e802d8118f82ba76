import pytest

from rewardtune.search_service.tracking import records
from rewardtune.search_service.tracking.records import Record
from rewardtune.trainer.results import Progress


def test_a_record_counts_the_time_of_attempts_that_died(tmp_path, monkeypatch):
    now = [500.0]
    monkeypatch.setattr(records.time, "perf_counter", lambda: now[0])

    def dies(on_progress):
        now[0] += 30
        on_progress(Progress("training", 1, 2))
        (tmp_path / ".half-written").touch()
        raise KeyboardInterrupt

    def finishes(on_progress):
        now[0] += 12
        return 7

    with pytest.raises(KeyboardInterrupt):
        Record[int].make(tmp_path, dies, print)
    assert Record[int].find(tmp_path) is None
    now[0] += 1000  # The server is down.
    Record[int].make(tmp_path, finishes, print)
    assert Record[int].find(tmp_path) == Record[int](seconds=42, summary=7)
    assert list(tmp_path.iterdir()) == [Record.path(tmp_path)]


def test_a_damaged_record_counts_as_none(tmp_path):
    Record.path(tmp_path).write_text('{"seconds": 4')
    assert Record[int].find(tmp_path) is None
