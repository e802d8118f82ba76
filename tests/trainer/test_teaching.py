"""Which of a reader's reports a model may be taught."""

import pytest
import torch

from rewardtune.trainer.data.dataset import load_dataset
from rewardtune.trainer.reader.storage import reader_of
from rewardtune.trainer.reader.teaching import taught_reports
from rewardtune.trainer.reader.wording import in_shared_sentences, teachable
from tests.trainer.conftest import ignore

COMMON = [f"the lungs are clear . sign {number} is seen ." for number in range(12)]
# Whether each is teachable with full stops, and without.
DOUBTFUL = {
    "sign 1 is seen .": (True, True),  # Spliced: nobody's.
    "sign 2 is seen . the lungs are clear .": (True, False),  # One study's, of common sentences.
    "the lungs are clear . the heart is large .": (True, False),  # Two studies share its end.
    "the lungs are clear . a bullet lies there .": (False, False),  # One study alone has its end.
    "sign 3 is seen . the lungs are clear . sign 4 is seen .": (False, False),  # Cut off.
}


@pytest.mark.parametrize("stop", [" .", ""])
def test_only_whole_reports_in_shared_wording_are_teachable(stop):
    _, once, twice, unique, long = DOUBTFUL
    training = [*COMMON * 3, once, twice, twice, unique, *[long] * 3]
    pool, training = (
        [report.replace(" .", stop) for report in reports]
        for reports in ([*COMMON, *DOUBTFUL], training)
    )
    expected = [both[not stop] for both in DOUBTFUL.values()]
    assert teachable(pool, training, 12).tolist() == [True] * 12 + expected


def test_where_hardly_any_wording_is_shared_all_whole_reports_are():
    pool = [*COMMON, "very " * 12 + "long ."]
    assert teachable(pool, pool, 12).tolist() == [True] * 12 + [False]


def test_a_shared_finding_is_teachable_though_each_of_its_reports_has_a_sentence_of_its_own():
    abnormal = [f"the heart is large . wire {number} is broken ." for number in range(2)]
    training = [*COMMON * 2, *abnormal, "a bullet lies there ."]
    shortened = in_shared_sentences(training)
    assert shortened == [*COMMON * 2, *["the heart is large ."] * 2]
    assert teachable(shortened, training, 12).all()


@pytest.mark.parametrize("training", [COMMON, [report.replace(" .", "") for report in COMMON] * 2])
def test_reports_stay_whole_where_few_would_be_left_or_they_have_no_full_stops(training):
    assert in_shared_sentences(training) == training


def test_no_other_report_is_taught(dataset):
    reader = reader_of(load_dataset(dataset.folder), ignore)
    allowed = torch.arange(len(reader.pool)) < 5
    assert set(taught_reports(reader, torch.arange(200), allowed)) <= set(reader.pool[:5])
