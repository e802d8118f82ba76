"""Signing in, a first visit, restarts, and the pages' own guarantees."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.dashboard.tab import hill


def test_a_link_without_the_token_asks_for_it_and_then_leads_on(open_tab, server):
    tab = open_tab(server, signed_in=False)
    tab.expect_failed_requests("401")
    tab.expect_failed_requests("404")
    tab.go("/searches/0000000000")
    tab.page.get_by_label("Token").fill("wrong")
    tab.press("Sign in")
    tab.expect_fault("Token", ".*did not accept")
    tab.page.get_by_label("Token").fill(server.token)
    tab.press("Sign in")
    expect(tab.page.locator("main")).to_contain_text("There is no search '0000000000'")


def test_an_empty_home_says_what_to_do_and_outlives_a_restart(open_tab, new_server):
    server = new_server(cpus=1)
    tab = open_tab(server)
    expect(tab.page.locator("[aria-current=step]")).to_contain_text("Add a dataset")

    tab.expect_failed_requests("422")
    tab.press("Add a dataset")
    tab.page.get_by_label("Name").fill("nothing")
    tab.page.get_by_label("Path").fill(str(server.home / "no-such-folder"))
    tab.press("Add")
    tab.expect_fault("Path", ".*no-such-folder")
    tab.press("Close")

    tab.expect_failed_requests("net::ERR_")
    server.stop()
    expect(tab.page.get_by_role("status")).to_contain_text("Reconnecting")
    server.settings["backbones"] = '{"ours": "/backbones/ours"}'
    server.start().post("/searches", name="After the restart", table=hill())
    expect(tab.card("Searches")).to_contain_text("After the restart")
    expect(tab.page.get_by_role("status")).to_be_empty()
    tab.press("Add a dataset")
    expect(tab.page.locator("[name=backbone]")).to_contain_text("ours")


def test_the_openapi_page_works_offline_with_the_dashboards_token(tab, server):
    tab.page.get_by_role("link", name="API", exact=True).click()
    operation = tab.page.locator(".opblock", has_text="/api/v1/resources")
    operation.locator(".opblock-summary-control").click()
    tab.press("Try it out")
    tab.press("Execute")
    expect(operation.locator(".live-responses-table")).to_contain_text("cpus_in_use")


@pytest.mark.parametrize("path", ["/", "/docs", "/static/index.html", "/static/js/main.js"])
def test_pages_run_only_the_servers_own_scripts(server, path):
    response = httpx.get(server.url + path, trust_env=False).raise_for_status()
    policy = response.headers["Content-Security-Policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "connect-src 'self'"} <= set(policy)
