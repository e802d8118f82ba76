"""The dashboard's views, timed in Chromium."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

from benchmarks.timing import Timing
from tests.dashboard.tab import sign_in
from tests.support.server import Server

CHART = "svg-chart .series"
View = Callable[[str, str], Timing]
"""From a new tab at an address until the page has an element. Memory is the page's heap."""


@contextmanager
def browsing(server: Server) -> Iterator[View]:
    with sync_playwright() as playwright:
        tabs = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
        sign_in(tabs.new_page(), server)

        def view(address: str, content: str) -> Timing:
            with closing(tabs.new_page()) as page:
                began = time.perf_counter()
                page.goto(f"{server.url}/#{address}")
                page.wait_for_function("content => document.querySelector(content)", arg=content)
                seconds = time.perf_counter() - began
                return Timing(seconds, page.evaluate("performance.memory.usedJSHeapSize") / 1e6)

        yield view
