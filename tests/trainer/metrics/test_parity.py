import pytest

from tests.trainer.metrics import samples
from tests.trainer.metrics.parity import assert_both_paths_give
from tests.trainer.metrics.record_oracle import read_recorded

RECORDED = read_recorded()


@pytest.mark.parametrize("name", RECORDED)
def test_recorded_values(name):
    assert_both_paths_give(*RECORDED[name])


@pytest.mark.parametrize("punctuation", ["keep", "strip", None])
def test_real_reports_and_their_degenerate_forms(real_data, oracle, punctuation):
    reports = samples.read_reports(real_data / "iu_xray" / "annotation.json", punctuation)
    real, degenerate = samples.random_pairs(reports, 300), samples.degenerate_pairs(reports, 150)
    pairs = real[0] + degenerate[0], real[1] + degenerate[1]
    assert_both_paths_give(*pairs, *oracle.score(*pairs))


def test_degenerate_pairs(oracle):
    pairs = samples.degenerate_pairs(samples.written_reports(200, "keep"), 300)
    assert_both_paths_give(*pairs, *oracle.score(*pairs))


def test_untidy_text(oracle):
    pairs = samples.untidy_pairs(2000)
    assert_both_paths_give(*pairs, *oracle.score(*pairs))


def test_long_reports(oracle):
    reports = samples.written_reports(60, "keep")
    pairs = [" ".join(reports[:20]), "no " * 150], [" ".join(reports[20:45]), "no not " * 100]
    assert_both_paths_give(*pairs, *oracle.score(*pairs))
