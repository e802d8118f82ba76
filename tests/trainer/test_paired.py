from dataclasses import replace

import numpy as np
import pytest

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.evaluation.given_texts import compare_given_texts
from rewardtune.trainer.evaluation.paired import paired_test
from rewardtune.trainer.evaluation.tallies import Tallies
from rewardtune.trainer.metrics.text import score_texts
from tests.trainer.test_bootstrap import noisy_copies, texts

REFERENCES, WRITTEN = map(texts, noisy_copies(40, seed=2))


@pytest.mark.parametrize(("better_on", "p_value"), [(0, 1), (1, 1), (3, 2 / 8), (5, 2 / 32)])
def test_the_p_value_of_a_few_wins_is_the_sign_tests(better_on, p_value):
    theirs = ["large"] * 5 + WRITTEN[5:]
    ours = REFERENCES[:better_on] + theirs[better_on:]
    found = paired_test(Tallies.of(REFERENCES, ours), Tallies.of(REFERENCES, theirs))
    assert found["rouge_l"].p_value == pytest.approx(p_value, abs=0.025)
    assert found["score"].p_value == pytest.approx(p_value, abs=0.025)


def test_models_that_differ_by_chance_are_told_apart_one_time_in_twenty():
    one, other = (Tallies.of_text(REFERENCES, side) for side in (WRITTEN, WRITTEN[::-1]))
    both, studies, alarms = np.stack([one.counts, other.counts]), np.arange(40), 0
    for sides in np.random.default_rng(1).integers(2, size=(300, 40)):
        pair = (replace(one, counts=both[side, studies]) for side in (sides, 1 - sides))
        alarms += paired_test(*pair, count=39)["score"].p_value <= 0.05
    assert 5 <= alarms <= 26


def test_given_texts_keep_their_scores_with_several_references():
    references = [[text, "the heart is large ."] for text in REFERENCES]
    test = compare_given_texts(references, REFERENCES, WRITTEN)
    for name, value in score_texts(references, WRITTEN).corpus.items():
        assert test.differences[name].against == pytest.approx(value)
    score = test.differences["score"]
    assert 0 < score.low < score.gain < score.high
    assert score.p_value < 0.001


def test_rival_reports_in_another_form_are_refused_or_tokenised_alike():
    sides = [[text] for text in REFERENCES], WRITTEN, list(map(str.upper, WRITTEN))
    with pytest.raises(InputError, match="the rival reports are not"):
        compare_given_texts(*sides)
    assert compare_given_texts(*sides, tokenise=True).differences["score"].gain == 0
