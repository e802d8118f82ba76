from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from rewardtune.trainer.importing.listing import Study
from rewardtune.trainer.importing.splitting import splits_of


def studies_of(sizes):
    return [Study(f"{p}-{i}", "", (), f"p{p}") for p, size in enumerate(sizes) for i in range(size)]


@given(st.lists(st.integers(1, 9), min_size=3, max_size=60), st.integers(0, 9))
def test_a_seeded_split_keeps_patients_whole_and_ignores_the_order(sizes, seed):
    studies = studies_of(sizes)
    splits = splits_of(studies, seed)
    assert set(splits) == {"train", "val", "test"}
    assert len({(s.patient, split) for s, split in zip(studies, splits, strict=True)}) == len(sizes)
    assert splits_of(studies[::-1], seed) == splits[::-1]


def test_it_is_7_1_2_follows_the_seed_and_barely_moves_with_more_patients():
    splits = splits_of(studies_of([1] * 1000), 0)
    assert Counter(splits) == {"train": 700, "val": 100, "test": 200}

    def moved(others):
        return sum(map(str.__ne__, splits, others))

    assert moved(splits_of(studies_of([1] * 1000), 1)) > 400
    assert moved(splits_of(studies_of([1] * 1005), 0)) <= 10
