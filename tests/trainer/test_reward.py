import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.metrics.meteor import open_tables
from rewardtune.trainer.metrics.meteor.resources import synsets
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.metrics.text import score_texts
from rewardtune.trainer.rewards.hybrid import HybridReward
from tests.trainer.metrics import samples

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


def test_new_words_from_many_threads_build_no_table_and_change_no_value(monkeypatch):
    references, draw = samples.written_reports(200, "keep"), random.Random(0)
    phrases = [*draw.sample(sorted(synsets()), 300), *samples.RIVALS.split(), *OTHER_WORDS]
    phrases += ["bronchus", "clear.", "Lungs,", "\ud800", "a lot of", "with a view to", "usual"]
    reports = [
        " ".join(word if draw.random() < 0.6 else draw.choice(phrases) for word in text.split())
        for text in references
    ]
    expected = [item["meteor"] for item in score_texts(references, reports).items]
    reward = pickle.loads(pickle.dumps(HybridReward({"meteor": 1}, references)))
    monkeypatch.delattr("rewardtune.trainer.metrics.meteor.paraphrases.load_or_build")
    monkeypatch.setattr(open_tables, "_MOST_REMEMBERED", 20)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda study: reward([reports[study]], [study])[0], range(200)))
    assert found == pytest.approx(expected, abs=1e-12)


def test_only_weighed_metrics_are_computed_and_all_are_named(monkeypatch):
    reports, studies = REFERENCES[::-1], range(4)
    whole = HybridReward({"clinical_f1": 1}, REFERENCES)
    assert whole.columns == (*METRICS, "clinical_f1")
    columns = dict(zip(whole.columns, whole.metrics(reports, studies).T.tolist(), strict=True))
    for unweighed in ("OpenTables", "rouge_l"):
        monkeypatch.delattr(f"rewardtune.trainer.metrics.any_text.{unweighed}")
    reward = HybridReward({"cider": 2, "bleu2": 1, "meteor": 0, "clinical_f1": 1}, REFERENCES)
    parts = {name: part.tolist() for name, part in reward.parts(reports, studies).items()}
    assert parts == {name: columns[name] for name in ("bleu2", "cider", "clinical_f1")}
    assert reward([], []).shape == (0,)


@pytest.mark.parametrize(
    ("report", "studies", "cause"),
    [
        ("clear", [4], "from 0 to 3, not 4"),
        ("clear", [-1], "from 0 to 3, not -1"),
        ("clear", [0.5], "must be whole"),
        ("clear", [0, 1], "shape"),
        ("clear " * 2001, [0], "2,001 tokens"),
        ("%" * 2001, [0], "2,001 tokens"),
    ],
    ids=range(6),
)
def test_unusable_batches_are_refused(report, studies, cause):
    with pytest.raises(InputError, match=cause):
        HybridReward({"meteor": 1}, REFERENCES)([report], studies)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [({"spice": 1}, "no metric 'spice'"), ({"cider": -1}, "zero or more"), ({}, "above zero")],
)
def test_unusable_weights_are_refused(weights, cause):
    with pytest.raises(InputError, match=cause):
        HybridReward(weights, REFERENCES)


def test_the_documented_example_rewards_the_right_report(capsys):
    page = (Path(__file__).parents[2] / "docs" / "rewards.md").read_text()
    exec(page.split("```")[1].removeprefix("python"))
    right, wrong = map(float, capsys.readouterr().out.strip("[]\n").split())
    assert right == pytest.approx(1 + 2 * 10)
    assert wrong < right / 2
