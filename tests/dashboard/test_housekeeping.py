"""Filtering, renaming, deleting and resuming in the dashboard."""

import re
from contextlib import closing
from urllib.parse import quote

from playwright.sync_api import expect

from rewardtune.search_service.schemas.assets import Dataset
from rewardtune.search_service.store import assets
from rewardtune.search_service.store.database import Database
from tests.support.server import until


def launch(server, name):
    return server.post("/searches", external=True, metrics=["cider"], name=name)["id"]


def press_in(part, name):
    part.get_by_role("button", name=name, exact=True).click()


def test_a_filter_holds_while_searches_come_and_go(tab, server):
    ids = [launch(server, f"Sieved {name}") for name in ("one", "two")]
    rows = tab.card("Searches").locator("tbody .title a")
    tab.page.get_by_label("Filter", exact=True).press_sequentially("sieved")
    tab.page.get_by_label("Filter by status").select_option("waiting")
    expect(rows).to_have_text(["Sieved two", "Sieved one"])
    expect(tab.card("Bases")).to_contain_text("None matches")
    # Between two polls, so that the count stays as it was.
    tab.page.route("**/api/v1/searches?*", (held := []).append)
    until(lambda: tab.page.evaluate("0") or held)
    server.post(f"/searches/{ids[0]}/cancel")
    ids.append(launch(server, "Sieved three"))
    tab.page.unroute("**/api/v1/searches?*")
    expect(rows).to_have_text(["Sieved three", "Sieved two"])
    tab.page.reload()
    expect(tab.page.get_by_label("Filter", exact=True)).to_have_value("sieved")
    tab.press("Clear")
    expect(tab.card("Bases")).to_contain_text("phantoms")
    for search_id in ids:
        server.post(f"/searches/{search_id}/cancel")


def test_a_search_is_opened_by_name_renamed_and_deleted(tab, server):
    tab.expect_failed_requests("409")
    tab.expect_failed_requests("404")  # A poll may meet the deleted search.
    name, dialog = "lr/2 <b>#1?", tab.page.get_by_role("dialog")
    ours, other = launch(server, name), launch(server, name)
    tab.go(f"/searches/{quote(name)}")
    tab.page.get_by_role("link", name=ours).click()
    tab.press("Rename")
    tab.fill({"New name": other})
    press_in(dialog, "Rename")
    expect(dialog).to_contain_text("already stands for")
    tab.fill({"New name": "to be deleted"})
    press_in(dialog, "Rename")
    expect(tab.page.locator("h1")).to_have_text("to be deleted")
    tab.press("Cancel")
    tab.press("Delete")
    expect(dialog).to_contain_text("Every result that it was told")
    press_in(dialog, "Delete")
    expect(tab.page.locator("h1")).to_have_text("Searches")
    assert server.http.get(f"/searches/{ours}").status_code == 404
    tab.go(f"/searches/{quote(name)}")
    expect(tab.page).to_have_url(re.compile(f"#/searches/{other}$"))
    server.post(f"/searches/{other}/cancel")


def test_a_dataset_is_resumed_renamed_and_deleted_unless_it_is_needed(tab, server):
    tab.expect_failed_requests("409")
    halted = {"name": "halted", "status": "cancelled", "path": "/gone", "content_id": None}
    with closing(Database(server.home / "rewardtune.db")) as database, database.write() as db:
        assets.save(db, assets.get(db, Dataset, "phantoms").model_copy(update=halted))
    tab.go("/?text=halted")
    card, dialog = tab.card("Datasets"), tab.page.get_by_role("dialog")
    expect(card.locator("li b")).to_have_text(["halted"])
    press_in(card, "Rename")
    tab.fill({"New name": "halted #2?"})
    press_in(dialog, "Rename")
    expect(card.locator("li b")).to_have_text(["halted #2?"])
    press_in(card, "Resume")
    expect(card.locator(".cause")).to_contain_text("/gone")
    press_in(card, "Delete")
    press_in(dialog, "Delete")
    expect(card).to_contain_text("None matches")
    tab.press("Clear")
    needed = card.get_by_role("listitem").filter(has=tab.page.get_by_text("phantoms", exact=True))
    press_in(needed, "Delete")
    expect(dialog).to_contain_text("is needed by the base")
