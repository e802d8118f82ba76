import io
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.in_process import call
from tests.trainer.data import made_up

MANUAL = (Path(__file__).parents[2] / "docs/data.md").read_text()


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def command(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        done = call(server.home, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_manuals_commands_work(command, tmp_path):
    made_up.manifest_rows(tmp_path / "own")
    (tmp_path / "own/studies.csv").write_text(example("csv"))
    made_up.write_r2gen(tmp_path / "iu_xray")
    made_up.write_kaggle(tmp_path / "chest-xrays-indiana-university")
    made_up.write_open_i(tmp_path / "open-i")
    made_up.write_mimic(tmp_path / "mimic-cxr-jpg")
    made_up.write_r2gen_mimic(tmp_path / "mimic_cxr")
    done = [
        json.loads(command(*shlex.split(line)[1:], "--dry-run", "--json"))
        for line in example("sh").splitlines()
    ]
    assert [(each["report"]["layout"], sum(each["studies"].values())) for each in done] == [
        ("manifest", 3),
        *((layout, 20) for layout in ("R2Gen", "Kaggle", "Open-i", "MIMIC-CXR", "R2Gen")),
    ]
    assert (done[2]["settings"]["sections"], done[5]["settings"]["min_word_count"]) == (
        "findings",
        10,
    )


def test_the_manuals_json_lines_work(tmp_path):
    made_up.manifest_rows(tmp_path)
    (tmp_path / "studies.jsonl").write_text(example("jsonl"))
    assert made_up.look(tmp_path).report.studies == {"train": 1, "val": 1, "test": 1}


def test_a_dry_run_an_import_and_a_search_of_a_manifest(server, command, tmp_path):
    rows = made_up.manifest_rows(tmp_path / "first")
    for row in rows[:7]:
        row["lateral"] = "gone.png"
    made_up.save_dicom(
        tmp_path / "first" / rows[-1]["frontal"],
        255 - (picture := made_up.picture(20, "frontal")),
        8,
        PhotometricInterpretation="MONOCHROME1",
    )
    (tmp_path / "first/manifest.csv").write_text(made_up.as_csv(rows, delimiter=";"))
    add = "data", "add", "listed", "first", "--preset", "demo"

    text = command(*add, "--dry-run")
    assert "7 train, 2 val, 4 test" in text
    assert "Left out for missing image: 7\n  s1: there is no image at" in text
    assert "s7: missing image" in command("data", "left-out", "listed")
    assert "listed" not in [dataset["name"] for dataset in server.get("/datasets")]
    assert "dry run" in server.http.post("/bases", json={"name": "b", "dataset": "listed"}).text

    dry = server.get("/datasets/listed")
    dataset = json.loads(command(*add, "--json"))
    assert dataset["report"] == dry["report"]
    page = server.http.get("/datasets/listed/left-out", params={"offset": 5, "limit": 1})
    assert ([each["study"] for each in page.json()], page.headers["X-Total-Count"]) == (["s6"], "7")

    # The same content from another place, under another name: each keeps its own images.
    shutil.copytree(tmp_path / "first", tmp_path / "second")
    server.post("/datasets", name="copied", path=str(tmp_path / "second"), preset="demo")
    assert server.wait_for("/datasets/copied")["content_id"] == dataset["content_id"]
    shutil.rmtree(tmp_path / "first")
    assert server.http.get("/datasets/listed/image?study=s20").status_code == 404
    shown = Image.open(io.BytesIO(server.http.get("/datasets/copied/image?study=s20").content))
    assert np.corrcoef(np.ravel(shown), picture.ravel())[0, 1] > 0.999

    server.post("/bases", name="of a manifest", dataset="copied", recipe={"epochs": 1})
    assert server.wait_for("/bases/of a manifest")["error"] is None
    search = server.search(
        base="of a manifest", metrics=["bleu4", "cider"], max_trials=1, recipe={"steps": 1}
    )
    assert search["cost"]["trained"] == 1
    assert search["best"]["test"]["distinct_references"] == 4


def test_a_small_sources_fault_is_a_refusal(server, tmp_path):
    rows = made_up.manifest_rows(tmp_path)
    rows[-1]["patient"] = rows[0]["patient"]
    (tmp_path / "manifest.csv").write_text(made_up.as_csv(rows))
    refusal = server.http.post("/datasets", json={"name": "leaky", "path": str(tmp_path)})
    assert refusal.status_code == 422
    assert "is in two splits" in refusal.json()["detail"]
    assert server.http.get("/datasets/leaky").status_code == 404
