"""SIGKILL during real training on synthetic phantoms. `benchmarks/kills.py` does many more."""

import signal

from benchmarks.kills import SEARCH, Kill, Ordeal
from tests.support.processes import in_role
from tests.support.server import until

SMALL = SEARCH | {"metrics": ["bleu4", "cider"], "max_weight": 2}


def test_searches_end_as_if_undisturbed(new_server, phantom_home, tmp_path):
    kills = [
        Kill("worker", 0, 0.3),
        Kill("driver", 1, 0),
        Kill("gcs", None, 0),
        Kill("server", 0, 0.3),
    ]
    ordeal = Ordeal(new_server(phantom_home, cpus=1), tmp_path, SMALL, len(kills))
    assert ordeal.undergo(kills) == []
    assert ordeal.trainings >= 3


def test_a_pretraining_goes_on_from_its_checkpoint(new_server, phantom_home):
    killed = new_server(phantom_home, cpus=1, checkpoint_seconds=0.1)

    def step():
        activity = killed.get("/bases/again")["activity"]
        return activity and activity["stage"] == "pretraining" and activity["step"]

    killed.post("/bases", name="again", dataset="phantoms")
    until(lambda: (step() or 0) > 20)
    killed.restart(signal.SIGKILL)
    assert until(step) > 10
    (process,) = in_role(killed.process, "preparation")
    process.kill()
    base = killed.wait_for("/bases/again")
    until(lambda: not any((killed.home / "unfinished").iterdir()))
    assert base["summary"] == killed.get("/bases/phantoms")["summary"]
