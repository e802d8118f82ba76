"""Over HTTP, paths stay inside the data folders. The home folder's owner may name any."""

import json
import shutil
import stat

import pytest
from PIL import Image

from rewardtune.api.client import Client
from rewardtune.trainer.importing.synthetic import draw_phantoms
from rewardtune.trainer.limits import MAX_IMAGE_PIXELS, MAX_REPORT_CHARACTERS
from tests.support.in_process import call


@pytest.fixture(scope="module")
def outside(guarded, inside):
    """Two copies of a dataset: this one, and `inside/good`."""
    private = inside.with_name("data-private")
    draw_phantoms(private, studies=40)
    shutil.copytree(private, inside / "good")
    (inside / "link").symlink_to(private)
    (inside / "hollow").mkdir()
    (inside / "hollow/annotation.json").symlink_to(private / "annotation.json")
    (inside / "hollow/images").symlink_to(inside / "good/images")
    return private


def checked(server, **request):
    """Ask for a dry run, and return the status and the dataset or the refusal."""
    response = server.http.post("/datasets", json={"name": "x", "dry_run": True, **request})
    return response.status_code, server.wait_for(
        "/datasets/x"
    ) if response.is_success else response.json()


def with_first_studies(folder, name, *changes):
    annotation = json.loads((folder / "annotation.json").read_text())
    for study, change in zip(annotation["train"], changes, strict=False):
        study |= change
    (folder / name).write_text(json.dumps(annotation))
    return str(folder / name)


@pytest.mark.parametrize("field", ["path", "images", "reports"])
@pytest.mark.parametrize("path", ["../data-private", "link", "link/nothing", "../nothing"])
def test_a_path_outside_is_refused_whether_or_not_it_exists(guarded, inside, outside, field, path):
    status, reply = checked(guarded, **{"path": str(inside / "good"), field: str(inside / path)})
    assert status == 403
    assert reply["detail"].startswith(f"{field}: ")
    assert f"not inside the server's data folders ({inside})" in reply["detail"]


@pytest.mark.parametrize("path", ["..", "../data-private", "link", "link/images", "../nothing"])
def test_no_folder_outside_is_listed(guarded, inside, outside, path):
    assert guarded.http.get("/data-folders", params={"path": str(inside / path)}).status_code == 403


def test_the_data_folders_are_listed_without_links_that_lead_out(guarded, inside, outside):
    with Client(guarded.url, guarded.token) as client:
        (root,) = client.data_folder().entries
        top, good, hollow = (client.data_folder(root.path + p) for p in ("", "/good", "/hollow"))
    assert (top.path, top.parent, top.layout) == (str(inside), None, None)
    assert [entry.name for entry in top.entries] == ["good", "hollow"]
    assert (good.parent, good.layout) == (str(inside), "R2Gen")
    assert [(entry.name, entry.is_folder) for entry in hollow.entries] == [("images", True)]


def test_no_header_makes_a_caller_the_owner(guarded, outside):
    headers = {"Host": "localhost", "X-Forwarded-For": "unix:", "X-Forwarded-Proto": "https"}
    body = {"name": "x", "path": str(outside)}
    assert guarded.http.post("/datasets", json=body, headers=headers).status_code == 403


def test_a_file_found_in_a_folder_must_be_inside_too(guarded, inside, outside):
    _, reply = checked(guarded, path=str(inside / "hollow"))
    assert "not inside the server's data folders" in (reply.get("detail") or reply["error"])


@pytest.mark.parametrize("way", ["{outside}/images", "../../link/images"])
def test_an_image_that_an_annotation_names_must_be_inside_too(guarded, inside, outside, way):
    image = json.loads((outside / "annotation.json").read_text())["train"][0]["image_path"][0]
    named = f"{way.format(outside=outside)}/{image}"
    path = with_first_studies(inside / "good", "escapes.json", {"image_path": [named]})
    _, reply = checked(guarded, path=path)
    assert "not inside the server's data folders" in (reply.get("detail") or reply["error"])


def test_a_dataset_inside_imports_but_for_what_is_over_the_limits(guarded, inside, outside):
    Image.new("1", (MAX_IMAGE_PIXELS // 8000, 8001)).save(inside / "good/images/huge.png")
    too_much = {"image_path": ["huge.png"]}, {"report": "a " * MAX_REPORT_CHARACTERS}
    path = with_first_studies(inside / "good", "large.json", *too_much)
    guarded.post("/datasets", name="good", path=path, preset="demo")
    assert sum(guarded.wait_for("/datasets/good")["studies"].values()) == 38
    left_out = str(guarded.get("/datasets/good/left-out"))
    assert f"{MAX_IMAGE_PIXELS:,}" in left_out
    assert f"{MAX_REPORT_CHARACTERS:,}" in left_out

    study = json.loads((inside / "good/annotation.json").read_text())["test"][0]
    route, query = "/datasets/good/image", {"study": study["id"]}
    assert guarded.http.get(route, params=query).status_code == 200
    image = inside / "good/images" / study["image_path"][0]
    image.unlink()
    image.symlink_to(outside / "images" / study["image_path"][0])
    assert guarded.http.get(route, params=query).is_client_error


def test_the_owners_commands_may_name_any_path(guarded, outside, tmp_path):
    socket = guarded.home / "server.sock"
    assert stat.filemode(socket.stat().st_mode) == "srw-------"
    assert len(str(socket)) > 108
    add = "data", "add", "mine", outside, "--dry-run", "--url", guarded.url
    done = call(guarded.home, *add, token=guarded.token)
    assert done.returncode == 0, done.stderr
    # The token alone, from another home folder, is not enough.
    assert "--data-folder" in call(tmp_path, *add, token=guarded.token).stderr
