"""train, evaluate, generate and export, on synthetic phantoms through a real server."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from PIL import Image

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.generation.generator import Generator
from rewardtune.trainer.metrics.names import METRICS
from tests.support.in_process import call
from tests.support.reports import record_in

WEIGHTS = ("--weights", "bleu4=2,cider=4,meteor=0", "--set", "steps=5")


def command(server, *arguments):
    done = call(server.home, *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def trained(server):
    return command(server, "train", "phantoms", *WEIGHTS)


@pytest.fixture(scope="module")
def studies(server, trained, phantom_files):
    """The images of some validation studies, by the report that the evaluation wrote for each."""
    listed = json.loads((phantom_files / "annotation.json").read_text())["val"]
    images = {s["id"]: [phantom_files / "images" / p for p in s["image_path"]] for s in listed}
    written = server.get(f"/searches/{trained['id']}/trials/1/reports")
    found = {report["candidate"]: images[report["study"]] for report in written}
    assert len(found) > 3
    return found


def upload(server, model, *images):
    files = {
        view: (p.name, p.read_bytes())
        for view, p in zip(("frontal", "lateral"), images, strict=False)
    }
    return server.http.post("/generate", data={"model": model}, files=files)


def test_a_training_is_one_trial_that_the_memo_keeps(server, trained):
    assert (trained["cost"]["trained"], trained["best"]["weights"]) == (1, {"bleu4": 2, "cider": 4})
    assert trained["plan"]["training"]["recipe"]["steps"] == 5
    request = {"base": "phantoms", "weights": {"cider": 2, "bleu4": 1}, "recipe": {"steps": 5}}
    again = server.wait(server.post("/train", **request)["id"])
    assert (again["cost"]["trained"], again["best"]["test"]) == (0, trained["best"]["test"])


def test_an_upload_gets_the_report_that_the_evaluation_wrote(server, trained, studies):
    key = server.get(f"/searches/{trained['id']}/trials/1")["key"]
    for model in (trained["id"], f"{trained['id']}/1", key):
        written = [upload(server, model, *images).json() for images in studies.values()]
        assert [each["report"] for each in written] == list(studies)
        assert {each["model"] for each in written} == {key}
    assert "Not for diagnosis" in written[0]["notes"][0]


def test_the_command_writes_from_one_view_with_a_base_and_no_server(server, studies, tmp_path):
    frontal = next(iter(studies.values()))[0]
    on_the_server = upload(server, "phantoms", frontal).json()
    kept = shutil.ignore_patterns("*.lock", "*.sock*", "server.url", "scratch")
    home = shutil.copytree(server.home, tmp_path / "home", ignore=kept)
    done = call(home, "generate", "phantoms", frontal)
    assert done.stdout.splitlines() == [on_the_server["report"], "", *on_the_server["notes"]]


def test_a_batch_says_of_which_studies_one_image_stood_for_both(server, studies, tmp_path):
    frontal, lateral = next(iter(studies.values()))
    Image.new("L", (64, 64), 128).save(tmp_path / "grey.png")
    lines = ["id,frontal,lateral", f"two,{frontal},{lateral}", f"one,{frontal},", "no,grey.png,"]
    (manifest := tmp_path / "studies.csv").write_text("\n".join(lines))
    answer = json.loads(call(server.home, "generate", "phantoms", manifest, "--json").stdout)
    two, one, blank = answer["studies"]
    assert two["notes"] == []
    assert "One image stood for both views" in one["notes"][0]
    assert one["notes"][0] not in answer["notes"]
    assert blank["error"] == "frontal: the image grey.png is blank"


def test_a_batch_goes_on_past_a_study_that_cannot_be_read(server, trained, studies, tmp_path):
    (tmp_path / "notes.png").write_text("no picture")
    rows = [f"s{n},{frontal},{lateral}" for n, (frontal, lateral) in enumerate(studies.values())]
    lines = ["id,frontal,lateral", "bad,notes.png,", "gone,gone.png,", *rows]
    (manifest := tmp_path / "studies.csv").write_text("\n".join(lines))
    done = call(server.home, "generate", trained["id"], manifest, "--json")
    bad, gone, *rest = json.loads(done.stdout)["studies"]
    assert [study["report"] for study in rest] == list(studies)
    assert bad["error"] == "frontal: cannot read the image notes.png: it is not PNG, JPEG or DICOM"
    assert "gone.png" in gone["error"]
    assert done.returncode == 1
    assert f"2 of {len(rest) + 2} studies have no report" in done.stderr


def test_an_evaluation_agrees_with_the_search_and_gives_intervals(server, trained):
    result = command(server, "evaluate", trained["id"], "--split", "test")
    assert result["evaluation"] == trained["best"]["test"]
    for name in (*METRICS, "score"):
        ours = result["metrics"][name]
        assert ours["low"] < ours["value"] < ours["high"]
        assert ours["value"] == pytest.approx(result["evaluation"][name])
        for yardstick in ("base", "constant_report"):
            theirs = trained["baselines"][yardstick]["test"][name]
            gain = result[yardstick]["gain"][name]["value"]
            assert gain == pytest.approx(ours["value"] - theirs, abs=1e-9)


def test_a_base_is_evaluated_with_another_beam(server):
    done = call(server.home, "evaluate", "phantoms", "--beam", 4)
    assert re.match(r"Base phantoms on \d+ val studies of phantoms, with beam 4", done.stdout)
    assert "Gain over constant report" in done.stdout
    assert "Gain over base" not in done.stdout


@pytest.fixture(scope="module")
def exported(server, trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "model"
    command(server, "export", trained["id"], folder)
    return folder


def test_an_export_writes_the_same_reports_without_the_service(exported, studies):
    assert Generator.load(exported).write_batch(list(studies.values())) == list(studies)
    report, (frontal, lateral) = next(iter(studies.items()))
    code = (exported / "README.md").read_text().split("```")[1].removeprefix("python")
    for name, path in {
        "this/folder": exported,
        "frontal.png": frontal,
        "lateral.png": lateral,
    }.items():
        code = code.replace(name, str(path))
    code += "import sys; assert not {'rewardtune.search_service', 'ray'} & {*sys.modules}"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{report}\n"


def test_an_export_has_weights_and_scores_and_no_report(server, trained, exported):
    weights, scores = (
        json.loads((exported / f"{n}.json").read_text()) for n in ("weights", "scores")
    )
    assert weights == {name: trained["best"][name] for name in ("weights", "raw_weights")}
    assert scores["model"] == {split: trained["best"][split] for split in ("validation", "test")}
    everything = b"".join(file.read_bytes() for file in exported.iterdir())
    reports = [r["reference"] for r in server.get(f"/searches/{trained['id']}/trials/1/reports")]
    reports.append(trained["baselines"]["constant_report"]["text"])
    assert not [report for report in reports if report.encode() in everything]
    assert "is not empty" in call(server.home, "export", trained["id"], exported).stderr


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("settings.json", '{"format": 99}', "its format is 99"),
        ("settings.json", "{}", "lacks 'format'"),
        ("vocabulary.json", '["one"]', "belong to another model"),
        ("feature_statistics.npy", "", "cannot load the export"),
        ("model.safetensors", "", "model"),
    ],
)
def test_a_damaged_export_is_refused(exported, tmp_path, file, content, cause):
    folder = shutil.copytree(exported, tmp_path / "copy")
    (folder / file).write_text(content)
    with pytest.raises(InputError, match=cause):
        Generator.load(folder)


def test_a_removed_checkpoint_is_named_and_training_restores_it(server, trained, studies):
    report, images = next(iter(studies.items()))
    Path(trained["best"]["model"], "model.safetensors").unlink()
    refusal = upload(server, trained["id"], *images)
    assert refusal.status_code == 409
    advice = re.search(r"gc.*`rewardtune (train .*)`", refusal.json()["detail"])[1]
    command(server, *shlex.split(advice))
    assert upload(server, trained["id"], *images).json()["report"] == report


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("/evaluate", {"model": "nobody"}, 404, "There is no model 'nobody'"),
        ("/evaluate", {"model": "phantoms", "beam": 0}, 422, "beam must be from 1"),
        ("/train", {"base": "phantoms", "weights": {"cider": 0}}, 422, "weights: at least one"),
        ("/train", {"base": "phantoms", "weights": {"spice": 1}}, 422, "weights: choose from"),
        ("/train", {"base": "phantoms", "weights": {"cider": -0.5}}, 422, "weights.cider: "),
        ("/train", {"weights": {"cider": 1}}, 422, "either base or runner"),
    ],
)
def test_bad_requests_name_the_cause(server, route, body, status, cause):
    response = server.http.post(route, json=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_two_models_are_tested_in_pairs(server, trained):
    result = command(server, "evaluate", trained["id"], "--against", "phantoms")
    rival, gain = result["against"], result["base"]["gain"]["score"]
    score = rival["differences"]["score"]
    assert (rival["model"]["kind"], rival["studies"]) == ("base", 30)
    assert score["against"] == pytest.approx(trained["baselines"]["base_score"])
    assert [score["gain"], score["low"], score["high"]] == pytest.approx(list(gain.values()))
    text = call(server.home, "evaluate", trained["id"], "--against", f"{trained['id']}/1").stdout
    assert re.search(r"\nscore .* \+0.0000 +\[\+0.0000, \+0.0000\] +1.000\n", text)


def test_a_training_prints_no_test_score(server, trained):
    text = call(server.home, "train", "phantoms", *WEIGHTS).stdout
    assert "Trial, validation" in text
    assert ", test" not in text


def test_a_report_has_what_ran_the_training_and_a_record_that_reruns(server, trained, tmp_path):
    folder = tmp_path / "paper"
    assert "tables/scores.tex" in command(server, "report", trained["id"], folder)["files"]
    record, methods = record_in(folder), (folder / "methods.md").read_text()
    [hardware] = record["hardware"]
    assert hardware["environment"]["software"]["torch"] == version("torch")
    assert hardware["environment"]["processor"] in Path("/proc/cpuinfo").read_text()
    assert "the synthetic dataset “phantoms”" in methods
    assert f"{trained['best']['test']['score']:.3f} on the test split" in methods
    assert record["commands"][1].endswith("phantoms --name phantoms --preset demo --model m-linear")
    rerun = call(server.home, "rerun", folder / "record.json")
    assert "0 trained, 1 reused" in rerun.stdout
    assert "has the trials, scores and winner of the record" in rerun.stdout

    (folder / "methods.md").write_text("my own words")
    assert "is not empty" in call(server.home, "report", trained["id"], folder).stderr
    assert "is not a report's record" in call(server.home, "rerun", folder / "methods.md").stderr
    assert (folder / "methods.md").read_text() == "my own words"
    record["trials"][0]["score"] += 1
    (folder / "record.json").write_text(json.dumps(record))
    assert call(server.home, "rerun", folder / "record.json").returncode == 1
    for trainer in ({"command": "echo {a}", "version": "1"}, {"runner": "any"}):
        record["request"] = trainer | {"metrics": ["a"], "param": {"model": "theirs,ours"}}
        (folder / "record.json").write_text(json.dumps(record))
        unconfirmed = call(server.home, "rerun", folder / "record.json")
        assert (unconfirmed.returncode, "theirs" in unconfirmed.stderr) == (1, True)
