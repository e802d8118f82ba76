import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.tab import PATIENCE_MS, Tab

expect.set_options(timeout=PATIENCE_MS)


# Not for the session: while Playwright is open, its event loop keeps asyncio.run from working.
@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        assert not os.environ.get("REWARDTUNE_TEST_BROWSER"), "chromium is not on PATH"
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_tab(browser):
    """Opens a tab on a server. The test fails if it logs an error or reaches for another host."""
    tabs = []

    def open_on(server, signed_in=True):
        tabs.append(tab := Tab(browser, server))
        tab.page.goto(f"{server.url}/#token={server.token}" if signed_in else server.url)
        tab.page.wait_for_selector("main")
        return tab

    yield open_on
    for tab in tabs:
        tab.page.context.close()
    assert [problem for tab in tabs for problem in tab.problems] == []


@pytest.fixture
def tab(open_tab, server):
    return open_tab(server)
