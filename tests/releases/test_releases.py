"""What a release stored opens whole: the present code says of it what the release said."""

import io
import json
import re
import zipfile

import pytest

from rewardtune.trainer.generation.generator import Generator
from tests.support.in_process import opened
from tests.support.releases import VERSIONS, Release, unpack


@pytest.fixture(scope="module", params=VERSIONS)
def release(request, tmp_path_factory):
    return Release(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def client(release):
    with opened(release.home) as client:
        yield client


def assert_kept(now, then, place=""):
    """Fields may be added. Notes are advice, whose wording is free, and a home folder may move."""
    if isinstance(then, dict):
        for name in then.keys() - {"notes", "revision"}:
            assert name in now, f"{place}.{name}"
            assert_kept(now[name], then[name], f"{place}.{name}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_kept(*pair, f"{place}[{index}]")
    elif isinstance(then, str) and (model := re.search(r"/models/\w+$", then)):
        assert now.endswith(model[0]), place
    else:
        assert now == then, place


def assert_shows_what_was_printed(client, release):
    def plain(documents):
        return [document.model_dump(mode="json") for document in documents]

    printed = release.printed
    assert_kept(plain(client.datasets()), printed["datasets"], "datasets")
    assert_kept(plain(client.bases()), printed["bases"], "bases")
    assert_kept(plain(client.searches()), list(printed["show"].values()), "searches")
    for name, search_id in release.ids.items():
        assert_kept(client.search(search_id).model_dump(mode="json"), printed["show"][name], name)
        exported = json.loads(client.export(search_id, "json"))
        assert_kept(exported["trials"], printed["trials"][name], f"{name}.trials")
    for route, answer in printed["routes"].items():
        assert_kept(client._send("GET", route).json(), answer, route)


def stored_files(home):
    files = (file for file in home.glob("*/**/*") if file.is_file())
    named = {file.relative_to(home): file.read_bytes() for file in files}
    return {name: named[name] for name in named if name.parts[0] not in ("locks", "logs")}


def test_a_released_home_shows_the_same_values(client, release):
    assert_shows_what_was_printed(client, release)


def test_its_models_write_the_same_reports(client, release):
    for model, reports in release.printed["generate"].items():
        assert len(set(reports.values())) > 1, "a constant report would show nothing"
        for study, report in reports.items():
            assert client.generate(model, *release.views(study)).report == report


def test_its_winner_is_exported_as_it_was(client, release):
    archive = zipfile.ZipFile(io.BytesIO(client.export_model(release.ids["trained"])))
    for file in release.exported.iterdir():
        if file.suffix == ".json":
            assert_kept(
                json.loads(archive.read(file.name)), json.loads(file.read_text()), file.name
            )
        elif file.name != "README.md":
            assert archive.read(file.name) == file.read_bytes()


def test_its_backup_holds_all_of_it(client, release, tmp_path):
    (tmp_path / "home.tar").write_bytes(b"".join(client.backup()))
    restored = unpack(tmp_path / "home.tar", tmp_path / "restored")
    assert stored_files(restored) == stored_files(release.home)
    with opened(restored) as other:
        assert_shows_what_was_printed(other, release)


def test_a_released_export_writes_the_same_reports(release):
    generator = Generator.load(release.exported)
    for study, report in release.printed["generate"][release.ids["trained"]].items():
        assert generator.write(*release.views(study)) == report
