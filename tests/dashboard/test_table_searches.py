"""Reading, comparing and exporting searches. Tables of made-up scores keep these quick."""

import csv
import io
import json
import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.tab import hill

MARKUP = "<img src=x onerror=alert(1)><b>bold &amp; %{y}"

BROKEN_WORDS = """root => {
    const broken = [], texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let text; (text = texts.nextNode()); )
        for (const { 0: word, index } of text.data.matchAll(/\\w+/g)) {
            const range = new Range();
            range.setStart(text, index);
            range.setEnd(text, index + word.length);
            if (range.getClientRects().length > 1) broken.push(word);
        }
    return broken;
}"""


@pytest.fixture(scope="module")
def greedy_then_grid(server):
    table = hill(("first", "second"))
    return [
        server.search(name=f"A {strategy} on a hill", table=table, strategy=strategy)
        for strategy in ("greedy", "grid")
    ]


def test_two_searches_are_compared_as_if_each_had_run_alone(tab, server, greedy_then_grid):
    for search in greedy_then_grid:
        tab.page.get_by_label(f"Select {search['name']}").check()
    tab.page.get_by_role("link", name="Compare 2 selected").click()

    expect(tab.column("Side by side", 4)).to_have_text(["0.0000", "0.0000"])
    alone, trained, reused = (tab.column("Side by side", number) for number in (5, 6, 7))
    expect(alone).to_have_text(["6", "9"])
    expect(trained).to_have_text(["6", "3"])
    expect(reused).to_have_text(["0", "6"])
    expect(tab.card("Best against trials").locator(".series")).to_have_count(2)
    expect(tab.page.get_by_text("projected")).to_have_count(0)
    ids = ",".join(search["id"] for search in greedy_then_grid)
    assert json.loads(tab.download("Export JSON")) == server.get("/comparison", ids=ids)

    tab.expect_failed_requests("404")
    greedy, grid = (search["id"] for search in greedy_then_grid)
    tab.go(f"/compare?ids={greedy[:8]},nothing")
    expect(alone).to_have_text(["6"])
    tab.page.get_by_label("Search to add").select_option(grid)
    tab.press("Add")
    expect(alone).to_have_text(["6", "9"])
    expect(tab.page.locator(".notice")).to_have_text("There is no search 'nothing'. Remove it")
    tab.page.get_by_role("link", name="Remove it").click()
    expect(tab.page).to_have_url(f"{server.url}/#/compare?ids={ids}")
    expect(tab.page.locator(".notice")).to_have_count(0)


def test_names_stay_text_and_other_tables_are_not_comparable(tab, server, greedy_then_grid):
    search = server.search(name=MARKUP, table=hill((MARKUP, "constructor"), size=2))
    page = tab.page

    def expect_only_text():
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main b:text-is('bold')")).to_have_count(0)

    expect_only_text()
    page.get_by_role("link", name=MARKUP).click()
    expect(tab.card("Best weights").locator("dt")).to_have_text([MARKUP, "constructor"])
    expect(tab.card("Effect of each weight")).to_contain_text(MARKUP)
    expect(page).to_have_title(f"{MARKUP} · rewardtune")
    expect_only_text()

    tab.go(f"/compare?ids={greedy_then_grid[0]['id']}")
    page.get_by_label("Search to add").select_option(search["id"])
    tab.press("Add")
    expect(tab.card("Best against trials").locator("figcaption")).to_contain_text(MARKUP)
    expect(tab.card("Best against trials").locator(".series")).to_have_count(2)
    expect(tab.card("Side by side").locator(".tag")).to_have_text(["not comparable", "projected"])
    expect_only_text()


def test_the_keyboard_sorts_trials_and_walks_through_them(tab, greedy_then_grid):
    page, grid = tab.page, greedy_then_grid[1]

    def tab_to_and_enter(target):
        target.wait_for()
        for _ in range(300):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {target}")

    tab_to_and_enter(page.get_by_role("link", name=grid["name"]))
    by_score = tab.card("Trials").get_by_role("link", name="Score")
    tab_to_and_enter(by_score)
    expect(tab.column("Trials", 4)).to_have_text(["2.0000", *["1.9900"] * 4, *["1.9800"] * 4])
    expect(by_score).to_be_focused()
    best = grid["best"]["trial"]
    tab_to_and_enter(tab.column("Trials", 1).get_by_role("link").first)
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Trial {best}")
    page.keyboard.press("j")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Trial {best + 1}")
    page.keyboard.press("n")
    expect(page.get_by_role("heading", level=1)).to_have_text("New search")


def test_an_extended_search_is_followed_by_its_changes_and_paged(tab, server):
    search = server.search(table=hill(("a", "b"), size=11), strategy="grid", max_trials=2)
    tab.go(f"/searches/{search['id']}")
    expect(tab.card("Best weights")).to_contain_text("The budget ran out")
    expect(tab.column("Trials", 1)).to_have_count(2)
    expect(tab.card("Best so far").locator("svg").first).to_be_visible()
    tab.requests.clear()
    tab.wait_for_polls(search["id"], 2)
    assert set(tab.requests) == {f"{server.url}/api/v1/searches/{search['id']}"}

    tab.press("Extend")
    tab.page.get_by_label("Most trials").fill("103")
    tab.page.keyboard.press("Enter")
    expect(tab.card("Trials")).to_contain_text("of 103")
    assert any("changed_after" in url for url in tab.requests)
    try:
        tab.card("Trials").get_by_role("link", name="Last").click()
        expect(tab.column("Trials", 1)).to_have_text(["101", "102", "103"])
        tab.page.reload()
        expect(tab.column("Trials", 1)).to_have_text(["101", "102", "103"])
        assert len(list(csv.DictReader(io.StringIO(tab.download("Export CSV"))))) == 103
    finally:
        server.post(f"/searches/{search['id']}/cancel")


def test_every_view_fits_a_narrow_dark_window(tab, greedy_then_grid):
    page, (greedy, grid) = tab.page, (search["id"] for search in greedy_then_grid)
    page.set_viewport_size({"width": 375, "height": 700})
    tab.press("Use dark")
    last_card_at = {
        "/": "Bases",
        "/new": "Before you start",
        f"/searches/{greedy}": "Trials",
        f"/searches/{greedy}/trials/1": "Weights",
        f"/compare?ids={greedy},{grid}": "Runner time",
    }
    for route, title in last_card_at.items():
        tab.go(route)
        expect(tab.card(title)).to_have_css(
            "background-color", re.compile(r"rgb\(\d\d, \d\d, \d\d\)")
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, route

    page.add_style_tag(content="body * { font-size: 26px !important }")
    for width in (320, 700):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.locator(".masthead").evaluate(BROKEN_WORDS) == []
        assert page.locator(".masthead").evaluate("menu => menu.scrollWidth") <= width


def test_a_collapse_comes_first_and_a_failure_gives_its_cause(tab, server, greedy_then_grid):
    """No quick search is sure to collapse or fail, so two replies are altered on their way."""
    search = greedy_then_grid[0]
    route = f"/searches/{search['id']}"
    collapsed = {**search, "all_collapsed": True, "notes": ["Every trial collapsed.", "Also."]}
    failed = {**server.get(f"{route}/trials/1"), "status": "failed", "error": MARKUP}
    tab.page.route(f"**/api/v1{route}", lambda request: request.fulfill(json=collapsed))
    tab.page.route(f"**/api/v1{route}/trials/1", lambda request: request.fulfill(json=failed))

    tab.go(route)
    expect(tab.page.locator(".heading + [role=alert]")).to_have_text("Every trial collapsed.")
    expect(tab.card("Best weights").get_by_role("listitem")).to_have_text(["Also."])
    tab.go(f"{route}/trials/1")
    expect(tab.page.get_by_role("alert")).to_contain_text(f"The trial failed.{MARKUP}")
