import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.tab import PATIENCE_MS, Tab, sign_in

expect.set_options(timeout=PATIENCE_MS)


# Not for the session: while Playwright is open, its event loop keeps asyncio.run from working.
@pytest.fixture(scope="package")
def chromium():
    if not shutil.which("chromium"):
        assert not os.environ.get("REWARDTUNE_TEST_BROWSER"), "chromium is not on PATH"
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium


@pytest.fixture(scope="package")
def browser(chromium):
    return chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_tab(browser):
    """Opens a tab on a server. The test fails if it logs an error or reaches for another host."""
    tabs = []

    def open_on(server, signed_in=True):
        context = browser.new_context(viewport={"width": 1280, "height": 800})
        tabs.append(tab := Tab(context, server))
        if signed_in:
            sign_in(tab.page, server)
        else:
            tab.page.goto(server.url)
        tab.page.wait_for_selector("main")
        return tab

    yield open_on
    for tab in tabs:
        tab.page.context.close()
    assert [problem for tab in tabs for problem in tab.problems] == []


@pytest.fixture
def tab(open_tab, server):
    return open_tab(server)
