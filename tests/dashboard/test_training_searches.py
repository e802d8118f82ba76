"""Launching and steering searches that really train."""

import re

from playwright.sync_api import expect

METRIC_NAMES = ("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "CIDEr", "METEOR", "ROUGE-L")


def open_form(tab, metrics):
    page = tab.page
    tab.go("/new")
    page.get_by_role("combobox", name="Base").select_option("phantoms")
    for name in set(METRIC_NAMES) - set(metrics):
        page.get_by_label(f"Weight of {name}").select_option("off")
    tab.unfold("Recipe")
    return page


def test_a_search_is_launched_watched_to_its_end_and_read(tab, server):
    page = open_form(tab, ["BLEU-4", "CIDEr"])
    page.get_by_label("Largest weight").fill("2")
    page.get_by_label("Steps", exact=True).fill("2")
    expect(tab.card("Before you start")).to_contain_text("Whole grid4 combinations")
    search_id = tab.launch()

    expect(page.locator(".heading .status")).to_have_text(re.compile("finished|failed"))
    search = server.get(f"/searches/{search_id}")
    best, trials = search["best"], server.get(f"/searches/{search_id}/trials")
    assert search["plan"]["training"]["recipe"]["steps"] == 2
    expect(page.locator(".heading .tag")).to_have_text("synthetic")
    expect(tab.card("Best weights").locator("dd")).to_have_text(
        [*map(str, best["weights"].values())]
    )
    expect(tab.card("Best weights")).to_contain_text(f"Score on test{best['test']['score']:.4f}")
    expect(tab.card("Best weights")).to_contain_text("rests on one seed")
    expect(tab.column("Trials", 4)).to_have_text([f"{trial['score']:.4f}" for trial in trials])
    clinical = page.get_by_role("group", name="Table: clinical metrics")
    for name, metrics in (("Winner", best["test"]), ("normal", best["test"]["always_normal"])):
        micro_f1 = clinical.get_by_role("row", name=name).last.get_by_role("cell").nth(2)
        expect(micro_f1).to_have_text(f"{metrics['clinical_f1']:.3f}")
    expect(tab.card("Round by round")).to_contain_text("is the most influential")
    expect(tab.card("Best so far").locator("figcaption .level")).to_have_count(3)

    tab.card("Best weights").get_by_role("link", name=f"Trial {best['trial']}").click()
    report = server.get(f"/searches/{search_id}/trials/{best['trial']}/reports")[0]
    first = tab.card("Reports").get_by_role("listitem").first
    expect(first).to_contain_text(f"Generated{report['candidate']} Reference{report['reference']}")
    expect(tab.card("Reward").locator(".series")).to_have_count(2)
    tab.wait_for_polls(search_id, 2)
    expect(first.get_by_role("img").first).to_have_js_property("complete", True)
    assert first.get_by_role("img").first.evaluate("image => image.naturalWidth") > 0


def test_every_option_of_the_form_reaches_a_search_that_is_then_cancelled(tab, server):
    page = open_form(tab, ["BLEU-4", "CIDEr", "METEOR"])
    page.get_by_label("Name").fill("Endless")
    page.get_by_label("Seed", exact=True).fill("7")
    page.get_by_role("radio", name="Guided").check()
    for option in ("Search on blends", "Start cold", "Allow zero"):
        page.get_by_role("checkbox", name=option).check()
    page.get_by_label("Weight of METEOR").select_option("fixed")
    page.get_by_role("combobox", name="Baseline", exact=True).select_option("greedy")
    page.get_by_label("Scale advantages").select_option("false")
    tab.unfold("Objective")
    page.get_by_label("Objective's metric 1").select_option("cider")
    typed = {
        "Fixed value of METEOR": "3",
        "CIDEr in the objective": "0.5",
        "Largest weight": "2",
        "Most trials": "6",
        "Most minutes": "90",
        "Fresh seeds": "4",
        "Steps": "1000000",
    }
    tab.fill(typed)
    with page.expect_request("**/api/v1/searches") as sent:
        search_id = tab.launch()
    try:
        assert sent.value.post_data_json == {
            "name": "Endless",
            "base": "phantoms",
            "strategy": "guided",
            "seed": 7,
            "blend": True,
            "cold": True,
            "metrics": ["bleu4", "cider", "meteor"],
            "fixed": {"meteor": 3},
            "max_weight": 2,
            "allow_zero": True,
            "objective": {"cider": 0.5},
            "recipe": {"steps": 1_000_000, "baseline": "greedy", "scale_advantages": False},
            "max_trials": 6,
            "max_seconds": 5400,
            "confirm": 4,
        }
        progress = re.compile(r"training, step [\d,]+ of 1,000,000 · reward .* left")
        expect(tab.card("In progress")).to_contain_text(progress)

        # Polls go on while the reader is busy, and disturb nothing.
        page.locator("summary", has_text="Settings").click()
        link = tab.card("Trials").get_by_role("link", name="2", exact=True)
        page.get_by_role("heading", name="Endless").evaluate(
            "h => getSelection().selectAllChildren(h)"
        )
        link.focus()
        before = tab.card("In progress").inner_text()
        expect(tab.card("In progress")).not_to_have_text(before, use_inner_text=True)
        expect(link).to_be_focused()
        assert page.evaluate("getSelection().toString()") == "Endless"
        assert page.evaluate("scrollY") > 0
        expect(page.locator("details")).to_have_attribute("open", "")

        tab.press("Cancel")
        expect(page.locator(".heading .status")).to_have_text("cancelled")
        expect(page.get_by_role("button", name="Resume")).to_be_visible()
        assert server.get(f"/searches/{search_id}")["status"] == "cancelled"
    finally:
        server.post(f"/searches/{search_id}/cancel")


def test_blends_are_shown_as_blends_and_a_verdict_is_added(tab, server):
    request = {"metrics": ["bleu4", "cider"], "max_weight": 2, "recipe": {"steps": 2}}
    search = server.search(base="phantoms", blend=True, **request)
    tab.go(f"/searches/{search['id']}")
    blend = tab.card("Best blend")
    expect(blend).to_contain_text("not reward weights")
    shares = search["best_blend"]["mix"].values()
    expect(blend.locator("dd")).to_have_text([f"{share:.0%}" for share in shares])
    expect(tab.card("Trials").locator(".tag.blend")).to_have_count(search["cost"]["blended"])

    tab.press("Confirm with fresh seeds")
    tab.page.get_by_label("Fresh seeds").fill("2")
    tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
    confirmed = server.wait(search["id"])
    verdicts = {"Verdict": "verdict", "Against equal raw weights": "raw_verdict"}
    expect(tab.page.locator(".verdict")).to_have_text(
        ["{}: {outcome}. {text}".format(title, **confirmed[key]) for title, key in verdicts.items()]
    )
    rounds = server.get(f"/searches/{search['id']}/rounds")
    unscaled = [str(c["trial"]) for each in rounds for c in each["candidates"] if c["params"]]
    raw = tab.page.locator(".tag", has_text="raw")
    for title in ("Round by round", "Trials"):
        expect(tab.card(title).locator("tr", has=raw).get_by_role("link")).to_have_text(unscaled)
    assert len(unscaled) == 2

    blend.get_by_role("link").click()
    expect(tab.card("Blended combination")).to_contain_text("No model was trained on these weights")


def test_an_answer_stays_on_show_through_an_extension_and_its_cancel(tab, server):
    request = {"base": "phantoms", "weights": {"cider": 1}, "recipe": {"steps": 2}, "seed": 15}
    search = server.wait(server.post("/train", **request, confirm=2)["id"])
    assert len(search["verdict"]["against"]) == 7
    server.post(f"/searches/{search['id']}/extend", confirm=100)
    tab.go(f"/searches/{search['id']}")
    tab.press("Cancel")
    expect(tab.page.get_by_role("button", name="Resume")).to_be_visible()
    for text in ("when this search last finished", "Score on test", "Verdict", "Download model"):
        expect(tab.card("Best weights")).to_contain_text(text)
    tab.press("Extend")
    expect(tab.page.get_by_role("spinbutton", name="Fresh seeds")).to_have_attribute("min", "3")
    tab.page.keyboard.press("Escape")

    tab.go(f"/compare?ids={search['id']}")
    expect(tab.column("Side by side", 4)).to_have_text("no grid")
    expect(tab.column("Side by side", 5)).to_have_text("1")
    expect(tab.column("Side by side", 1)).to_contain_text("Confirming took")
