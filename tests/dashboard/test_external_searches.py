"""Settings, limits, fronts, histories, and ask and tell. External searches need no Ray."""

import re

from playwright.sync_api import expect

from tests.support.exports import f1_of, ray_export, score_of

SPACE = {"weight": {"bleu4": "1,2,3", "cider": "0.5,2"}, "param": {"kl": "0,0.1"}}


def finish(server, search):
    route = f"/searches/{search['id']}"
    while asked := server.post(f"{route}/ask", count=100, again=True):
        for each in asked:
            weights, kl = each["weights"], each["params"]["kl"]
            metrics = {"score": score_of(weights) - kl, "f1": f1_of(weights), "length": 40 - kl}
            server.post(f"{route}/trials/{each['trial']}/tell", metrics=metrics)
    return server.get(route)


def test_trials_are_asked_for_and_told_of_here_and_elsewhere(tab, server):
    search = server.post("/searches", external=True, strategy="grid", require=["f1>=0"], **SPACE)
    route, page, mine = f"/searches/{search['id']}", tab.page, tab.card("Your trials")
    tab.go(route)
    tab.press("Ask for a trial")
    expect(mine.get_by_role("listitem")).to_contain_text("BLEU-4 1 CIDEr 0.5 kl 0 with seed 0")
    tab.press("Give back")
    expect(mine).to_contain_text("No trial is out")
    tab.press("Ask for a trial")

    tab.press("Tell result")
    tab.fill({"score": "2.5", "Other metrics": "loss=0.25", "Minutes": "90"})
    tab.press("Tell")
    expect(page.get_by_label("f1", exact=True)).to_be_focused()
    tab.fill({"f1": "0.5"})
    tab.press("Tell")
    expect(tab.card("Best weights so far")).to_contain_text("met f1 ≥ 0: 0.5")
    told = server.get(f"{route}/trials/1")
    assert (told["reported"], told["seconds"]) == ({"score": 2.5, "f1": 0.5, "loss": 0.25}, 5400)

    server.post(f"{route}/ask")
    tab.press("It failed")
    tab.fill({"Cause": "Out of memory."})
    tab.press("Tell")
    expect(tab.card("Cost")).to_contain_text("Failed1")
    page.get_by_role("button", name="Cancel").dblclick()
    expect(page.locator(".heading .status")).to_have_text("cancelled")

    tab.go(f"{route}/trials/1")
    tab.press("Correct result")
    tab.fill({"f1": "-1"})
    tab.press("Tell")
    expect(page.locator(".heading")).to_contain_text("breaks a limit")
    assert server.get(f"{route}/trials/1")["reported"] == {"score": 2.5, "f1": -1, "loss": 0.25}
    assert server.get(route)["status"] == "cancelled"


def test_a_result_shows_settings_limits_verdicts_the_front_and_imported_runs(tab, server):
    goal = {"require": ["f1>=0"], "front": ["score", "f1"], "baseline": {"bleu4": 1, "cider": 2}}
    request = {"strategy": "grid", "history": ray_export(), "confirm": 3, **SPACE, **goal}
    search = finish(server, server.post("/searches", external=True, name="Goals", **request))
    page, route = tab.page, f"/searches/{search['id']}"
    expect(tab.card("Searches").get_by_role("row", name="Goals")).to_contain_text("front of 3")
    tab.go(route)
    answer = tab.card("Best weights")
    expect(answer.locator(".answer dt")).to_have_text(["BLEU-4", "CIDEr"])
    expect(answer.locator(".settings dt")).to_have_text(["kl"])
    expect(answer.locator(".verdict b:first-child")).to_have_text(
        ["Verdict: better. ", "Against equal raw weights: better. "]
    )
    expect(answer).to_contain_text("No column has kl, so it counts as 0.")

    front = tab.card("Trade-off")
    expect(front.locator("tbody td:nth-child(2)")).to_have_text(["2.313", "2.188", "2.063"])
    legend = ["Beaten", "Breaks a limit", "Imported", "On the front", "f1 ≥ 0"]
    expect(front.locator("figcaption span")).to_have_text(legend)
    shapes = [path.get_attribute("d") for path in front.locator(".series path").all()]
    assert [shape.count("M") for shape in shapes] == [7, 2, 6, 3]
    expect(page.get_by_role("group", name="effects of settings")).to_contain_text(
        re.compile(r"per \+0\.1.*kl\u22120\.100")
    )
    expect(tab.card("Trials").locator(".tag", has_text="imported")).to_have_count(6)
    tab.card("Trials").get_by_role("link", name="1", exact=True).click()
    expect(tab.card("Weights")).to_contain_text("Run elsewhere")
    expect(page.get_by_role("button", name="Correct result")).to_have_count(0)

    tab.go(f"/compare?ids={search['id']}")
    expect(tab.column("Side by side", 1)).to_contain_text("Against equal raw weights: better")
    expect(tab.column("Side by side", 5)).to_have_text("126 imported")


def test_guided_shows_its_ranges_and_its_outlook(tab, server):
    weight = {"bleu4": "log:0.01..3", "cider": "0..2"}
    request = {**SPACE, "weight": weight, "history": ray_export(), "max_trials": 6}
    search = finish(server, server.post("/searches", external=True, **request))
    tab.go(f"/searches/{search['id']}")
    outlook = tab.card("Best weights").get_by_text(search["outlook"]["text"])
    expect(outlook).to_have_text(f"Outlook. {search['outlook']['text']}")
    expect(tab.card("Effect of each weight")).to_contain_text("BLEU-4per doubling")
    expect(tab.page.locator("details")).to_contain_text("BLEU-40.01 to 3, on a log scale")


def test_a_search_in_which_nothing_met_the_limits_says_so_on_a_phone(tab, server):
    goal = {"require": ["f1>=9"], "front": ["score", "f1", "-length"]}
    search = finish(server, server.post("/searches", external=True, name="Unmet", **SPACE, **goal))
    tab.page.set_viewport_size({"width": 375, "height": 700})
    expect(tab.card("Searches").get_by_role("row", name="Unmet")).to_contain_text("nothing met")
    tab.go(f"/searches/{search['id']}")
    expect(tab.page.locator(".heading + [role=alert]")).to_contain_text("No trial met the limits")
    expect(tab.card("Closest to the limits")).to_contain_text("broken f1 ≥ 9: 0.4375")
    expect(tab.card("Trade-off").locator(".series")).to_have_count(3)
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 375
