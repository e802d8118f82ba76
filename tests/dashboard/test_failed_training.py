"""Built-in trainings that fail on two workers, and reading the trials once they are retried."""

import re

from playwright.sync_api import expect

from rewardtune.search_service.home import Home
from rewardtune.search_service.schemas.plans import Plan, space_of, training_runner

REQUEST = {
    "base": "phantoms",
    "metrics": ["bleu4", "cider"],
    "max_weight": 2,
    "recipe": {"steps": 2},
    "seed": 2201,
}
PARTS = ("study", "candidate", "reference")


def block_the_probes(server):
    """With a file where each wants its folder."""
    home, plan = Home(server.home), Plan(**server.post("/searches/estimate", **REQUEST)["plan"])
    runner, probes = training_runner(home, plan), ({"bleu4": n, "cider": 3 - n} for n in (2, 1))
    files = [home.model(runner.task_for(space_of(plan), each, plan.seed).key) for each in probes]
    for file in files:
        file.touch()
    return files


def test_failed_probes_are_explained_and_retried_and_a_study_is_followed(tab, server):
    files = block_the_probes(server)
    search = server.search(**REQUEST)
    page, route = tab.page, f"/searches/{search['id']}"
    tab.go(route)
    first_round = tab.card("Round by round").get_by_role("listitem").first
    expect(first_round).to_contain_text("BLEU-4 comes first, since every probe failed")
    first_round.get_by_role("link", name="2").click()
    expect(tab.card("Log")).to_contain_text(re.compile(f"Traceback.*{files[0].name}", re.DOTALL))
    expect(tab.card("Log")).not_to_contain_text(files[1].name)
    for file in files:
        file.unlink()

    tab.expect_failed_requests("net::ERR_")
    page.route("**/image?*", lambda request: request.abort())
    tab.press("Retry")
    reports = tab.card("Reports")
    expect(reports.locator("x-ray")).to_have_text(["Reconnecting…"] * 12)
    expect(page.get_by_role("alert").or_(tab.card("Log"))).to_have_count(0)
    page.unroute("**/image?*")
    expect(reports.get_by_role("img")).to_have_count(12)
    assert server.wait(search["id"])["cost"]["failed"] == 0

    reports.get_by_role("link", name="Next").click()
    expect(reports).to_contain_text("7\u201312 of")
    reports.get_by_role("link", name="Follow").nth(1).click()
    followed = tab.card("Followed study")
    expect(followed).to_be_visible()
    for key, number in (("j", 3), ("k", 2), ("k", 1)):
        page.keyboard.press(key)
        expect(page.get_by_role("heading", level=1)).to_have_text(f"Trial {number}")
        report = server.get(f"{route}/trials/{number}/reports")[7]
        expect(followed.locator("li p")).to_have_text([report[part] for part in PARTS])
        expect(followed).to_be_in_viewport()
        expect(reports).to_contain_text("7\u201312 of")

    # No quick training is sure to collapse on test alone, so the reply is altered on its way.
    search = server.get(route)
    search["best"] |= {"collapsed": False, "collapsed_on": ["test"]}
    page.route(f"**/api/v1{route}", lambda request: request.fulfill(json=search))
    tab.go(route)
    expect(tab.card("Best weights").locator("header .tag")).to_have_text("collapsed on test")
    winner = page.get_by_role("group", name="Table: metrics").get_by_role(
        "rowheader", name="Winner"
    )
    expect(winner).to_have_text(["Winner", "Winner collapsed"])
