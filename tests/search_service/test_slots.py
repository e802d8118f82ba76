import pytest

from rewardtune.search_service.cluster.slots import Machine, Slots
from rewardtune.search_service.settings import Settings


@pytest.mark.parametrize(
    ("machines", "settings", "expected"),
    [
        ([(8, 0)], {}, Slots(8, 1, 0)),
        ([(8, 2)], {}, Slots(2, 1, 1)),
        ([(8, 2)], {"gpus_per_trial": 0.4}, Slots(4, 1, 0.4)),
        ([(2, 2)], {"gpus_per_trial": 0.25}, Slots(2, 1, 0.25)),
        ([(8, 2)], {"gpus_per_trial": 0, "cpus_per_trial": 3}, Slots(2, 3, 0)),
        ([(2, 0)], {"cpus_per_trial": 16}, Slots(1, 2, 0)),
        ([(0, 0)], {}, Slots(0, 1, 0)),
        ([(0, 0), (6, 0), (6, 0)], {"cpus_per_trial": 4}, Slots(2, 4, 0)),
        ([(64, 0), (4, 8), (16, 1)], {"cpus_per_trial": 2}, Slots(3, 2, 1)),
        ([(64, 0), (4, 1)], {"cpus_per_trial": 8}, Slots(1, 4, 1)),
    ],
)
def test_trials_take_a_gpu_where_there_is_one(machines, settings, expected):
    machines = [Machine(*machine) for machine in machines]
    assert Slots.divide(machines, Settings(**settings), uses_gpu=True) == expected
