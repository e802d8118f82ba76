import pytest

from benchmarks.driver import make_plan
from rewardtune.search_service.schemas.searches import Best, Cost, Result
from rewardtune.search_service.search.notes import notes_on
from rewardtune.search_service.search.stages import Answer
from rewardtune.trainer.results import Evaluation


@pytest.mark.parametrize(("chance", "splits"), [(0.01, []), (0.4, ["test"])])
def test_a_winner_is_judged_on_test_too(chance, splits):
    validation, test = (
        Evaluation(*[0.3] * 7, 2.1, 30, 200, 0, image_gain=0.1, image_gain_chance=each)
        for each in (0.01, chance)
    )
    best = Best(weights={}, score=2.1, trial=1, collapsed=False, validation=validation, test=test)
    result = Result(best=best, cost=Cost(grid_size=2), fewest_trials=2, most_trials=2)
    assert result.model_dump()["best"]["collapsed_on"] == splits
    notes = notes_on(make_plan("grid", {"a": [1, 2]}), result, Answer(), [])
    assert sum("collapsed on test" in note for note in notes) == len(splits)
