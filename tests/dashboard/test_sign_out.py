"""A browser with a profile on disk keeps no token, and Sign out leaves it no way back in."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.dashboard.tab import Tab, sign_in
from tests.support.server import Server, until


@pytest.fixture(scope="module")
def empty_server(tmp_path_factory):
    """Its printed link has not been opened."""
    running = Server(tmp_path_factory.mktemp("home"), cpus=1).start()
    yield running
    running.stop()


@pytest.fixture
def open_profile(chromium, tmp_path):
    """As people run a browser, with the cache that Back and Forward use."""
    return lambda: chromium.launch_persistent_context(
        tmp_path,
        executable_path=shutil.which("chromium"),
        ignore_default_args=["--disable-back-forward-cache"],
    )


def sign_out(tab):
    tab.press("Sign out")
    expect(tab.page.get_by_label("Token")).to_be_visible()


def try_a_route(tab):
    operation = tab.page.locator(".opblock", has_text="/api/v1/resources")
    operation.locator(".opblock-summary-control").click()
    tab.press("Try it out")
    tab.press("Execute")
    expect(operation.locator(".live-responses-table")).to_contain_text("cpus_in_use")


def test_the_profile_holds_no_token_and_its_history_signs_nobody_in(
    empty_server, open_profile, tmp_path
):
    with open_profile() as profile:
        tab = Tab(profile, empty_server)
        tab.page.goto(empty_server.link)
        expect(tab.card("Datasets")).to_be_visible()
        assert tab.page.url == f"{empty_server.url}/#/"
        assert profile.cookies() == []
        sign_out(tab)
        sign_in(tab.page, empty_server)
        sign_out(tab)
        assert tab.page.evaluate("localStorage.length") == 0

    spellings = [empty_server.token.encode(encoding) for encoding in ("ascii", "utf-16-le")]
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert [file for file in files if any(each in file.read_bytes() for each in spellings)] == []
    with closing(sqlite3.connect(tmp_path / "Default" / "History")) as history:
        visited = [url for (url,) in history.execute("SELECT url FROM urls")]
    assert empty_server.link in visited
    with open_profile() as profile:
        for url in visited:
            tab = Tab(profile, empty_server)
            tab.page.goto(url)
            expect(tab.page.get_by_label("Token")).to_be_visible()
            if url == empty_server.link:
                expect(tab.page.get_by_role("alert")).to_contain_text("link was used")


def test_sign_out_ends_access_in_every_tab(empty_server, open_profile):
    with open_profile() as profile:
        first, second, docs, left = (Tab(profile, empty_server) for _ in range(4))
        sign_in(first.page, empty_server)
        (key,) = first.page.evaluate("Object.values(localStorage)")
        second.go("/")
        second.press("Add a dataset")
        for tab in (docs, left):
            tab.page.goto(f"{empty_server.url}/docs")
            try_a_route(tab)
        left.page.goto(f"{empty_server.url}/openapi.json")

        sign_out(first)
        header = {"Authorization": f"Bearer {key}"}
        assert key != empty_server.token
        until(lambda: empty_server.http.get("/searches", headers=header).status_code == 401)
        expect(second.page.get_by_label("Token")).to_be_visible()
        expect(second.page.get_by_role("dialog")).to_have_count(0)
        left.page.evaluate("history.back()")
        for tab in (docs, left):
            expect(tab.page.locator(".btn.authorize.unlocked")).to_be_visible()
            expect(tab.page.locator(".live-responses-table")).to_have_count(0)


def test_a_token_that_the_first_release_kept_in_the_browser_is_dropped(empty_server, open_profile):
    with closing(open_profile()) as profile:
        page = profile.new_page()
        page.goto(empty_server.url)
        page.evaluate(
            "token => localStorage.setItem('rewardtune.token', token)", empty_server.token
        )
        page.reload()
        expect(page.get_by_label("Token")).to_be_visible()
        assert empty_server.token not in page.evaluate("JSON.stringify(localStorage)")
