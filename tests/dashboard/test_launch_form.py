"""The launch form: what it sends, where it shows a fault, and what it keeps."""

import re

from playwright.sync_api import expect

from tests.support.exports import ray_export


def open_external(tab, *weights):
    tab.go("/new")
    tab.page.get_by_role("combobox", name="Base or runner").select_option("/external")
    for place, name in enumerate(weights, start=1):
        tab.page.get_by_label(f"Weight {place}", exact=True).fill(name)
    return tab.page


def test_real_weights_settings_goals_and_a_history_reach_the_search(tab, server):
    tab.expect_failed_requests("422")  # A trade-off has one metric before it has two.
    page = open_external(tab, "bleu4", "cider")
    page.get_by_label("Weight of BLEU-4").select_option("log")
    page.get_by_label("Weight of CIDEr").select_option("list")
    for title in ("Other settings", "Objective", "Baseline", "Earlier runs"):
        tab.unfold(title)
    tab.fill(
        {
            "Highest value of BLEU-4": "4",
            "Values of CIDEr": "1, 2",
            "Setting 1": "kl",
            "Values of kl": "0, 0.02",
            "Limited metric 1": "f1",
            "Bound of f1": "0.2",
            "Trade-off's metric 1": "score",
            "Trade-off's metric 2": "f1",
            "BLEU-4 in the baseline": "0.01",
            "kl in the baseline": "0.02",
            "Trials at once": "3",
        }
    )
    page.get_by_label("Direction of f1").select_option("less is better")
    page.get_by_label("Only ratios matter").check()
    tab.upload("History file", ray_export().encode())
    expect(tab.card("Before you start")).to_contain_text("Runs imported from the history: 6.")
    page.get_by_role("radio", name="Greedy").check()
    tab.fill({"Steps of a range": "2"})

    search = server.get(f"/searches/{tab.launch()}")
    plan = search["plan"]
    assert (plan["space"], plan["params"]) == (
        {"bleu4": [0.01, 4], "cider": [1, 2]},
        {"kl": [0, 0.02]},
    )
    assert plan["baseline"] == {"bleu4": 0.01, "cider": 0, "kl": 0.02}
    assert (plan["front"], plan["require"][0]["bound"]) == (["score", "-f1"], 0.2)
    assert (plan["parallel"], plan["subject"]["scale_free"]) == (3, True)
    assert (search["status"], search["cost"]["imported"]) == ("waiting", 6)

    expect(tab.card("Your trials")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Values of kl")).to_have_value("0, 0.02")
    expect(page.get_by_label("Highest value of BLEU-4")).to_have_value("4")
    expect(tab.card("Before you start")).to_contain_text("Runs imported from the history: 6.")
    again = server.get(f"/searches/{tab.launch()}")
    assert again["id"] != search["id"]
    assert {**again["plan"], "subject": None} == {**plan, "subject": None}
    tab.go("/new")
    tab.press("Reset the form")
    expect(page.get_by_label("Weight of METEOR")).to_have_value("search")


def test_a_history_chooses_guided_and_a_table_is_uploaded(tab):
    page = open_external(tab, "cider")
    tab.unfold("Earlier runs")
    tab.upload("History file", "cider,score\n1,2\n".encode("utf-16"))
    expect(page.get_by_role("radio", name="Guided")).to_be_checked()
    expect(page.get_by_role("alert")).to_have_text(re.compile("^History file: It is not UTF-8"))
    tab.press("Remove the file")
    page.get_by_role("combobox", name="Base or runner").select_option("/table")
    tab.upload("Table file", ray_export().encode())
    expect(tab.card("Before you start")).to_contain_text("Whole grid6 combinations")


def test_the_preview_chooses_guided_and_a_dataset_for_trials_run_elsewhere(tab):
    page = open_external(tab, "cider")
    with page.expect_response(lambda reply: '"preview"' in (reply.request.post_data or "")) as got:
        page.get_by_label("Guide by the preview").check()
    plan = got.value.json()["plan"]
    dataset = page.get_by_role("combobox", name="Dataset").input_value()
    assert (plan["strategy"], plan["preview"]["dataset"]) == ("guided", dataset)


def test_a_fault_stands_beside_its_field_in_the_forms_words_and_ends_the_estimate(tab):
    tab.expect_failed_requests("422")
    tab.go("/new")
    page, summary = tab.page, tab.card("Before you start")

    def expect_fault(label, text):
        control = page.get_by_label(label, exact=True)
        expect(control).to_have_accessible_description(re.compile(f"^{label}: {text}"))
        page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = false))")
        tab.press("Launch")
        tab.expect_fault(label, text)

    page.get_by_role("radio", name="Grid").check()
    expect_fault("Most trials", ".*78125 combinations.* Give “Most trials” or “Most minutes” to")
    tab.fill({"Most trials": "3"})
    expect(summary).to_contain_text("New trainings")

    tab.unfold("Recipe")
    tab.fill({"Learning rate": "0"})
    expect_fault("Learning rate", "it must be")
    expect(summary).not_to_contain_text("New trainings")
    tab.fill({"Learning rate": ""})

    tab.unfold("Other settings")
    assert page.locator("datalist option[value=temperature]").count() == 1
    tab.fill({"Setting 1": "steps", "Values of steps": "1, 2", "Setting 2": "temperatur"})
    tab.fill({"Values of temperatur": "0.5, 99"})
    expect_fault("Setting 2", "unknown setting .* Did you mean temperature")
    tab.fill({"Setting 2": "temperature"})
    expect_fault("Values of temperature", "it must be")
    tab.fill({"Largest weight": "101"})
    expect_fault("Largest weight", "it must be at most 100$")


def test_a_launch_whose_reply_is_lost_starts_no_second_search(tab, server):
    tab.expect_failed_requests("net::ERR_")
    page = open_external(tab, "lost_reply")
    tab.fill({"Name": "Lost reply"})
    tab.lose_the_reply_to("/searches")
    tab.press("Launch")
    expect(page.get_by_role("alert")).to_contain_text("No reply came")
    search_id = tab.launch()
    assert [s["id"] for s in server.get("/searches") if s["name"] == "Lost reply"] == [search_id]


def test_the_estimate_goes_while_the_server_is_away(tab):
    tab.expect_failed_requests("net::ERR_")
    tab.go("/new")
    summary = tab.card("Before you start")
    expect(summary).to_contain_text("New trainings")
    tab.page.route("**/api/v1/**", lambda route: route.abort())
    expect(summary).not_to_contain_text("New trainings")
    tab.page.unroute("**/api/v1/**")
    expect(summary).to_contain_text("New trainings")


def test_the_form_follows_the_bases_and_the_memo(tab, server):
    table = "renewed,score\n1,1\n2,2\n"
    page, summary = tab.page, tab.card("Before you start")
    page.route("**/api/v1/bases?*", lambda route: route.fulfill(json=[]))
    tab.go("/new")
    subjects = page.get_by_role("combobox", name="Base or runner")
    subjects.select_option("/table")
    tab.upload("Table file", table.encode())
    expect(summary).to_contain_text("New trainings2What")
    expect(subjects).not_to_contain_text("phantoms")

    page.unroute("**/api/v1/bases?*")
    server.search(table=table, strategy="grid")
    expect(summary).to_contain_text("New trainings0What")
    expect(subjects).to_contain_text("phantoms")
    expect(subjects).to_have_value("/table")
