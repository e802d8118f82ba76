from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.limits import MAX_TOKENS
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.metrics.scorer import Scorer
from tests.trainer.metrics import samples

REFERENCES, CANDIDATES = samples.degenerate_pairs(samples.written_reports(50, "keep"), 60)
WORDS, TOKENS, LENGTHS = samples.encode(CANDIDATES)
IDS = np.arange(len(REFERENCES))


@pytest.fixture(scope="module")
def scorer():
    return Scorer(WORDS, REFERENCES)


@pytest.fixture(scope="module")
def expected(scorer):
    return scorer.per_report(TOKENS, LENGTHS, IDS)


def test_a_reward_does_not_depend_on_its_batch(scorer, expected):
    assert expected[:, METRICS.index("cider")].max() > 1
    for rows in ([7], [3, 3, 59, 0], IDS[::-1]):
        found = scorer.per_report(TOKENS[rows], LENGTHS[rows], IDS[rows])
        np.testing.assert_allclose(found, expected[rows], rtol=1e-14)


def test_threads_share_a_scorer(scorer, expected):
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: scorer.per_report(TOKENS, LENGTHS, IDS), range(16)):
            np.testing.assert_array_equal(found, expected)


def test_padding_integer_type_and_memory_layout_do_not_matter(scorer, expected):
    padded = np.where(np.arange(TOKENS.shape[1]) < LENGTHS[:, None], TOKENS, -100)
    batch = np.asfortranarray(padded, np.int16), LENGTHS.astype(np.uint16), IDS.astype(np.int32)
    np.testing.assert_array_equal(scorer.per_report(*batch), expected)


def test_an_empty_batch_has_no_rows_and_no_corpus_value(scorer):
    assert scorer.per_report(TOKENS[:0], LENGTHS[:0], IDS[:0]).shape == (0, 7)
    with pytest.raises(InputError, match="no reports"):
        scorer.corpus(TOKENS[:0], LENGTHS[:0], IDS[:0])


@pytest.mark.parametrize(
    ("tokens", "length", "reference", "message"),
    [
        ([[1, len(WORDS)]], 2, 0, "tokens must lie"),
        ([[-1, 1]], 2, 0, "tokens must lie"),
        ([[1, 1]], 3, 0, "lengths must lie"),
        ([[1, 1]], -1, 0, "lengths must lie"),
        ([[1, 1]], 2, len(REFERENCES), "reference_ids must lie"),
        ([[1, 1]], 2, -1, "reference_ids must lie"),
        ([[1], [1]], 1, 0, "shapes"),
        ([[1] * (MAX_TOKENS + 1)], MAX_TOKENS + 1, 0, "candidate 1 has"),
    ],
)
def test_bad_batches_are_refused(scorer, tokens, length, reference, message):
    with pytest.raises(ValueError, match=message):
        scorer.per_report(np.array(tokens), np.array([length]), np.array([reference]))


def test_a_vocabularys_tables_are_all_that_a_warm_scorer_reads(tmp_path, monkeypatch, expected):
    Scorer(WORDS, REFERENCES, tmp_path)
    monkeypatch.delattr("rewardtune.trainer.metrics.meteor.resources.files")
    monkeypatch.delattr("rewardtune.trainer.metrics.meteor.cache.user_cache_path")
    found = Scorer(WORDS, REFERENCES, tmp_path).per_report(TOKENS, LENGTHS, IDS)
    np.testing.assert_array_equal(found, expected)


def test_tables_grow_linearly_with_unrelated_words(tmp_path):
    Scorer([f"w{number}q" for number in range(12_000)], ["clear"], tmp_path)
    (tables,) = tmp_path.glob("*.npz")
    assert tables.stat().st_size < 100 * 12_000
