import pytest

from search_service.execution.slots import Slots
from search_service.settings import Settings


@pytest.mark.parametrize(
    ("cpus", "gpus", "settings", "expected"),
    [
        (8, 0, {}, Slots(8, 1, 0)),
        (8, 2, {}, Slots(2, 1, 1)),
        (8, 2, {"gpus_per_trial": 0.4}, Slots(4, 1, 0.4)),
        (2, 2, {"gpus_per_trial": 0.25}, Slots(2, 1, 0.25)),
        (8, 2, {"gpus_per_trial": 0, "cpus_per_trial": 3}, Slots(2, 3, 0)),
        (2, 0, {"cpus_per_trial": 16}, Slots(1, 2, 0)),
    ],
)
def test_trials_take_a_gpu_where_there_is_one(cpus, gpus, settings, expected):
    assert Slots.divide(cpus, gpus, Settings(**settings)) == expected
