import json
from dataclasses import asdict

import pytest

from rewardtune import Client
from rewardtune.search_service.models.scores import compare_models
from rewardtune.search_service.schemas.model_requests import PairedScoreRequest
from rewardtune.search_service.schemas.models import Model
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.results import WrittenReport
from rewardtune.trainer.settings import Decoding
from tests.support.in_process import call
from tests.trainer.test_paired import REFERENCES, WRITTEN

# Many studies have the same reference, so only their ids can pair them.
TRUE = REFERENCES[:4] * 10


def write(path, reports, order):
    path.write_text(json.dumps([{"id": study, "report": reports[study]} for study in order]))
    return path


def test_two_files_are_paired_by_study_as_the_route_pairs_them(server, tmp_path):
    references = write(tmp_path / "references.json", TRUE, range(40))
    ours = write(tmp_path / "ours.json", WRITTEN, range(40))
    theirs = write(tmp_path / "theirs.json", REFERENCES, reversed(range(40)))
    printed = call(tmp_path, "score", references, ours, "--against", theirs, "--json").stdout
    pairs = [
        {"reference": true, "candidate": text} for true, text in zip(TRUE, WRITTEN, strict=True)
    ]
    with Client(server.url, server.token) as client:
        answered = client.score_paired(PairedScoreRequest(pairs=pairs, against=REFERENCES))
    assert json.loads(printed) == asdict(answered)
    refused = server.http.post("/score/paired", json={"pairs": pairs, "against": ["a"]})
    assert "one for each of the 40 pairs, not 1" in refused.json()["detail"]


@pytest.mark.parametrize(
    ("studies", "options", "said"),
    [
        (range(20, 30), ["--subset"], "Paired over 5 studies"),
        (range(20, 30), [], "has no candidate for"),
        (range(25, 40), ["--subset"], "no study in common"),
    ],
)
def test_files_of_other_studies(tmp_path, studies, options, said):
    references = write(tmp_path / "references.json", TRUE, range(40))
    ours = write(tmp_path / "ours.json", WRITTEN, range(25))
    theirs = write(tmp_path / "theirs.json", REFERENCES, studies)
    done = call(tmp_path, "score", references, ours, "--against", theirs, *options)
    assert said in done.stdout + done.stderr


def test_models_of_two_datasets_are_paired_on_the_studies_that_they_share():
    one, other = (
        Model.model_construct(dataset=name, synthetic=False, decoding=Decoding()) for name in "ab"
    )
    reports = list(map(WrittenReport, map(str, range(40)), REFERENCES, WRITTEN))
    rival = compare_models(one, reports[:30], other, reports[:9:-1])
    assert (rival.studies, rival.differences["score"].gain) == (20, 0)
    assert "the 20 studies that these splits of a and b share" in rival.notes[0]
    reworded = [WrittenReport(each.study, "no finding", each.candidate) for each in reports]
    with pytest.raises(InputError, match="cannot be paired"):
        compare_models(one, reports, other, reworded)
