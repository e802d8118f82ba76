import random
from pathlib import Path

import numpy as np
import pytest

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.metrics.text import score_texts
from rewardtune.trainer.rewards.hybrid import HybridReward

REFERENCES = [
    "the heart is enlarged . there is a small effusion .",
    "both lungs are clear . no effusion .",
    "there is a large opacity in the left lung .",
    "the heart size is normal . the lungs are clear .",
]
# Stems and synonyms of the references' words, and words that match nothing.
OTHER_WORDS = ["effusions", "big", "hearts", "enlargement", "<unk>", "xyzzy"]


def test_it_scores_as_the_text_scorer_does_even_with_words_that_no_reference_has():
    reward, draw = HybridReward({"cider": 2, "meteor": 3}, REFERENCES), random.Random(0)
    words = " ".join(REFERENCES).split()
    for others in ([], OTHER_WORDS, 5 * OTHER_WORDS):
        reports = [" ".join(draw.choices(words + others, k=length)) for length in (0, 5, 12, 30)]
        expected = score_texts(REFERENCES, reports).items
        order = [2, 0, 3, 1, 2]
        asked = [reports[study] for study in order]
        rows = [[expected[study][name] for name in METRICS] for study in order]
        assert reward.metrics(asked, order) == pytest.approx(np.array(rows), abs=1e-12)
        assert reward(asked, order) == pytest.approx([2 * row[4] + 3 * row[5] for row in rows])


@pytest.mark.parametrize(
    ("weights", "cause"),
    [({"spice": 1}, "no metric 'spice'"), ({"cider": -1}, "zero or more"), ({}, "above zero")],
)
def test_unusable_weights_are_refused(weights, cause):
    with pytest.raises(InputError, match=cause):
        HybridReward(weights, REFERENCES)


def test_the_documented_example_rewards_the_right_report(capsys):
    page = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
    exec(page.partition("## The reward")[2].split("```")[1].removeprefix("python"))
    right, wrong = map(float, capsys.readouterr().out.strip("[]\n").split())
    assert right == pytest.approx(1 + 2 * 10)
    assert wrong < right / 2
