import pytest
from hypothesis import given
from hypothesis import strategies as st

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.limits import MAX_TOKENS
from rewardtune.trainer.metrics.meteor.normalise import needs_neighbours, normalise_reference
from rewardtune.trainer.metrics.text import score_texts


def test_line_breaks_are_spaces():
    references = ["heart is\nnormal", "lungs\r\nare clear"]
    scores = score_texts(references, ["heart\ris normal", "lungs are\nhazy"])
    plain = ["heart is normal", "lungs are clear"], ["heart is normal", "lungs are hazy"]
    assert scores == score_texts(*plain)
    assert scores.warnings == []


def test_bars_do_not_split_a_reference_into_alternatives():
    scores = score_texts(["clear ||| lungs"] * 2, ["clear ||| lungs", "clear"])
    assert scores.items[0]["meteor"] == pytest.approx(1)
    assert scores.items[1]["meteor"] == pytest.approx(0.5 / (0.85 + 0.15 * 0.5) * 0.4)


def test_a_lone_surrogate_is_a_token_like_any_other():
    assert score_texts(["clear \ud83d"], ["clear \ud83d"]).corpus["meteor"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("references", "cause"),
    [(["no change"], "there is one pair"), (["no change", "no  change"], "share one reference")],
)
def test_a_cider_that_must_be_zero_comes_with_a_warning(references, cause):
    scores = score_texts(references, references)
    assert scores.corpus["cider"] == 0
    assert cause in scores.warnings[0]


def test_empty_references_score_zero_with_a_warning():
    scores = score_texts(["", ""], ["clear", "lungs"])
    assert list(scores.corpus.values()) == pytest.approx([0] * 7, abs=1e-6)
    assert "2 of 2 pairs, first pair 1: an empty reference" in scores.warnings[-1]


@pytest.mark.parametrize("candidate", ["no  change", "no change ", "no\xa0change", "no change\n"])
def test_spaces_that_lower_rouge_come_with_a_warning(candidate):
    scores = score_texts(["clear", "no change"], ["clear", candidate])
    assert scores.items[1]["rouge_l"] < 0.9
    (warning,) = scores.warnings
    assert warning.startswith("1 of 2 pairs, first pair 2: doubled, outer or unusual spaces")


def test_the_longest_and_most_ambiguous_report_is_scored():
    scores = score_texts(["no " * (MAX_TOKENS - 1) + "no"], ["no " * (MAX_TOKENS - 1) + "no"])
    assert [scores.corpus[name] for name in ("bleu4", "meteor", "rouge_l")] == pytest.approx(
        [1] * 3
    )


@pytest.mark.parametrize(
    ("references", "candidates", "message"),
    [
        ([], [], "no references"),
        (["a", "b"], ["a"], "2 references but 1 candidates"),
        (["a", "b " * MAX_TOKENS + "b"], ["a", "b"], "reference 2 has 2,001 tokens"),
        (["a"], ["?" * (MAX_TOKENS + 1)], "candidate 1 has 2,001 tokens"),
    ],
)
def test_bad_input_is_refused(references, candidates, message):
    with pytest.raises(InputError, match=message):
        score_texts(references, candidates)


def test_texts_leave_nothing_in_the_cache(user_cache):
    score_texts(["first"], ["call"])
    before = set(user_cache.iterdir())
    score_texts(["private"], ["words"])
    assert set(user_cache.iterdir()) == before


@given(st.lists(st.text("aB1s.,-'`\u2019\u201c\u2013\xa0\u03a3(", min_size=1, max_size=3)))
def test_words_that_need_no_neighbours_split_alone_as_in_a_line(words):
    words = [word for word in words if not needs_neighbours(word)]
    alone = [token for word in words for token in normalise_reference(word)]
    assert normalise_reference(" ".join(words)) == alone
