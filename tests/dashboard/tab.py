"""A browser tab that notes what goes wrong in it."""

import itertools
import re

from playwright.sync_api import expect

PATIENCE_MS = 120_000


def sign_in(page, server):
    page.goto(server.url)
    page.get_by_label("Token").fill(server.token)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Sign out").wait_for()


class Tab:
    def __init__(self, context, server):
        self.server = server
        self.problems, self.requests = [], []
        self._expected_failures = []
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self.problems.append(error.stack))
        self.page.on("request", self._on_request)

    def go(self, route):
        self.page.goto(f"{self.server.url}/#{route}")

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def press_in_dialog(self, name):
        self.page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()

    def expect_fault(self, label, pattern):
        """It stands beside its field, which has the focus, and is the page's only one."""
        control = self.page.get_by_label(label, exact=True)
        expect(control).to_have_accessible_description(re.compile(f"^{label}: {pattern}"))
        expect(control).to_be_focused()
        expect(control).to_be_in_viewport()
        expect(self.page.get_by_role("alert")).to_have_count(1)

    def lose_the_reply_to(self, route):
        """The server does what the next POST asks, and the page never hears of it."""
        lost = []

        def intercept(call):
            if call.request.method == "POST" and not lost:
                lost.append(call.fetch())
                call.abort()
            else:
                call.fallback()

        self.page.route(f"**/api/v1{route}", intercept)

    def fill(self, texts):
        for label, text in texts.items():
            self.page.get_by_label(label, exact=True).fill(text)

    def unfold(self, title):
        self.page.locator("summary", has_text=title).click()

    def upload(self, label, content):
        file = {"name": "runs.csv", "mimeType": "text/csv", "buffer": content}
        self.page.get_by_label(label).set_input_files(file)

    def launch(self):
        """Returns the search's id."""
        self.press("Launch")
        self.page.wait_for_url(re.compile("#/searches/"))
        return self.page.url.rpartition("/")[2]

    def column(self, title, number):
        return self.card(title).locator(f"tbody tr > :nth-child({number})")

    def download(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        return download.value.path().read_text(encoding="utf-8-sig")

    def wait_for_polls(self, route, count):
        for _ in range(count):
            self.page.wait_for_event("requestfinished", lambda request: route in request.url)

    def expect_failed_requests(self, cause):
        """The browser itself logs each request that fails."""
        self._expected_failures.append(cause)

    def _on_console(self, message):
        is_expected = message.text.startswith("Failed to load resource") and any(
            cause in message.text for cause in self._expected_failures
        )
        if message.type == "error" and not is_expected:
            self.problems.append(message.text)

    def _on_request(self, request):
        self.requests.append(request.url)
        if not request.url.removeprefix("blob:").startswith(f"{self.server.url}/"):
            self.problems.append(f"a request left the server: {request.url}")


def hill(names=("bleu4", "cider"), size=3):
    """A made-up table of scores, whose best is 2 with every weight at 2."""
    return [
        {
            **dict(zip(names, weights, strict=True)),
            "score": 2 - sum(abs(w - 2) for w in weights) / 100,
        }
        for weights in itertools.product(range(1, size + 1), repeat=len(names))
    ]
