"""Dialogs and buttons: faults, costs, double clicks, lost replies and the server's words."""

import re

import pytest
from playwright.sync_api import expect

from rewardtune.trainer.presets import PRESETS


@pytest.fixture
def ended(server):
    """The route of a search that its budget of one trial has ended."""
    search = server.post("/searches", external=True, metrics=["a"], strategy="grid", max_trials=1)
    route = f"/searches/{search['id']}"
    server.post(f"{route}/ask")
    server.post(f"{route}/trials/1/tell", metrics={"score": 1})
    return route


def test_a_dataset_is_picked_from_the_data_folders(tab, server, phantom_files):
    tab.expect_failed_requests("422")
    tab.expect_failed_requests("net::ERR_")
    page, folder = tab.page, tab.page.get_by_role("group", name="Folder")
    tab.press("Add a dataset")
    presets = page.get_by_role("combobox", name="Preset")
    expect(presets.locator("option")).to_have_text([re.compile(f"^{name}: ") for name in PRESETS])
    tab.press("Add")
    tab.expect_fault("Name", "it must be given")

    # The server's data folder is the root, on the way from which a folder may hold many names.
    for name in phantom_files.parts:
        above = folder.locator("b").inner_text()
        if folder.get_by_label("Find a name").count():
            tab.fill({"Find a name": name})
        folder.get_by_text(name, exact=True).dblclick()
        expect(folder.locator("b")).not_to_have_text(above)
    expect(folder).to_contain_text("read as R2Gen")
    expect(page.get_by_label("Path")).to_have_value(str(phantom_files))
    tab.press("annotation.json")
    expect(page.get_by_label("Path")).to_have_value(str(phantom_files / "annotation.json"))

    presets.select_option("demo")
    tab.unfold("More options")
    tab.fill({"Name": "picked", "Reports": str(phantom_files)})
    tab.unfold("More options")
    tab.press("Add")
    tab.expect_fault("Reports", "it is only for MIMIC-CXR")
    tab.fill({"Reports": ""})

    tab.lose_the_reply_to("/datasets")
    tab.press("Add")
    expect(page.get_by_role("alert")).to_contain_text("No reply came")
    first = server.post("/datasets/picked/cancel")
    tab.press("Add")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert server.get("/datasets/picked") == first
    server.http.delete("/datasets/picked").raise_for_status()


def test_extend_gives_its_cost_and_closes_with_its_view(tab, ended):
    tab.go(ended)
    page, cost = tab.page, tab.page.get_by_role("status", name="What it adds")
    expect(tab.card("Best weights")).to_contain_text("A confirmation tests it with fresh seeds")
    expect(page.locator("main")).not_to_contain_text("--")
    tab.press("Extend")
    tab.press_in_dialog("Extend")
    expect(page.get_by_role("alert")).to_have_text("Fill in at least one field.")
    tab.fill({"Most trials": "4"})
    expect(cost).to_contain_text("New trainings3You")
    tab.fill({"Most trials": "1"})
    tab.expect_fault("Most trials", "it must be at least 2")
    expect(cost).not_to_contain_text("New trainings")
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_the_second_click_of_a_double_click_presses_nothing(tab, server, ended):
    server.post(f"{ended}/extend", max_trials=3)
    tab.go(ended)
    tab.press("Cancel")
    for name in ("Resume", "Extend"):
        tab.page.get_by_role("button", name=name).dispatch_event("click", {"detail": 2})
    tab.page.get_by_role("link", name="New search").dispatch_event("click", {"detail": 2})
    tab.wait_for_polls(ended, 1)
    assert server.get(ended)["status"] == "cancelled"
    assert tab.page.url.endswith(ended)
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
