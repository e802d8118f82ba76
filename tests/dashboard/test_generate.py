"""Trying a model on an uploaded X-ray."""

import json
import zipfile

from playwright.sync_api import expect


def test_a_winner_writes_for_an_upload_and_is_downloaded(tab, server, phantom_files):
    request = {"base": "phantoms", "weights": {"bleu4": 1, "cider": 2}, "recipe": {"steps": 6}}
    search_id = server.wait(server.post("/train", **request)["id"])["id"]
    expected = server.get(f"/searches/{search_id}/trials/1/reports")[0]
    studies = json.loads((phantom_files / "annotation.json").read_text())["val"]
    (views,) = [study["image_path"] for study in studies if study["id"] == expected["study"]]
    page, report = tab.page, tab.card("Report")

    tab.go(f"/searches/{search_id}")
    with page.expect_download() as download:
        tab.press("Download model")
    assert "model.safetensors" in zipfile.ZipFile(download.value.path()).namelist()

    page.get_by_role("link", name="Try on an X-ray").click()
    expect(page.get_by_role("combobox", name="Model")).to_have_value(search_id)
    frontal, lateral = (page.locator(f"input[name={view}]") for view in ("frontal", "lateral"))
    frontal.set_input_files({"name": "<b>.png", "mimeType": "text/plain", "buffer": b"no picture"})
    tab.expect_failed_requests("422")
    tab.press("Write the report")
    tab.expect_fault("Frontal X-ray", "cannot read the image <b>.png")

    for control, view in zip((frontal, lateral), views, strict=True):
        control.set_input_files(phantom_files / "images" / view)
    tab.press("Write the report")
    expect(report.locator(".written")).to_have_text(expected["candidate"])
    expect(report).to_contain_text("Not for diagnosis")
    expect(tab.card("Study").get_by_role("img")).to_have_count(2)

    model = page.get_by_role("combobox", name="Model")
    expect(report).to_contain_text(f"Winner of Training {search_id}, trial 1")
    tab.go(f"/generate?model={search_id}/1")
    expect(model).to_have_value(f"{search_id}/1")
    expect(report.locator(".written")).to_have_count(0)
    page.go_back()
    expect(model).to_have_value(search_id)
    expect(report.locator(".written")).to_have_text(expected["candidate"])
    model.select_option("phantoms")
    expect(report.locator(".written")).to_have_count(0)
