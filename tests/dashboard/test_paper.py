"""From a search's view to a paper: its report, and a paired test of its model."""

import zipfile

from playwright.sync_api import expect


def test_a_report_is_downloaded_and_a_model_is_tested_against_another(tab, server):
    request = {"base": "phantoms", "weights": {"bleu4": 1, "cider": 2}, "recipe": {"steps": 6}}
    search = server.wait(server.post("/train", **request)["id"])
    tab.go(f"/searches/{search['id']}")
    with tab.page.expect_download() as download:
        tab.press("Report for a paper")
    assert search["id"] in zipfile.ZipFile(download.value.path()).read("report.md").decode()

    tab.press("Test against…")
    tab.page.get_by_role("combobox", name="Other model").select_option("phantoms")
    tab.press("Test")
    score = tab.page.get_by_role("dialog", name="Paired test").locator("tbody tr").first
    ours, theirs = search["best"]["score"], search["baselines"]["base_score"]
    expect(score).to_contain_text(f"Score{ours:.3f}{theirs:.3f}")
