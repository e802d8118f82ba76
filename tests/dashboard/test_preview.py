"""Dragging the preview's weights, and training them."""

from playwright.sync_api import expect

from rewardtune.trainer.metrics.names import METRICS


def test_dragged_weights_are_predicted_and_then_trained(tab, server):
    page, metrics, trade_off = tab.page, tab.card("Predicted metrics"), tab.card("Trade-off")
    score = metrics.locator(".figure", has_text="Score").locator("strong")

    def predicted(weights, **fields):
        body = {"points": [weights, dict.fromkeys(METRICS, 1)], "examples": 4, **fields}
        return server.post("/datasets/phantoms/preview/points", **body)

    def expect_predictions(weights, **fields):
        answer = predicted(weights, **fields)
        expect(score).to_have_text(f"{answer['points'][0]['metrics']['score']:.3f}")
        favoured = tab.card("Favoured reports").locator("li > :nth-child(2) > p")
        expect(favoured).to_have_text([example["report"] for example in answer["examples"]])

    phantoms = tab.card("Datasets").get_by_role("listitem")
    phantoms.locator("a[href='#/preview/phantoms']").click()
    expect(tab.card("Weights")).to_contain_text("preset trains with scaled weights")
    weights = dict.fromkeys(METRICS, 1)
    expect_predictions(weights)
    expect(tab.card("Favoured reports").get_by_role("img")).to_have_count(4)
    expect(tab.card("A raw sum")).to_contain_text("CIDEr swamps it")

    weights |= {"clinical_f1": 4.5, "cider": 0.013}
    page.get_by_role("slider", name="Clinical F1").fill("4.5")
    page.get_by_label("CIDEr, exactly").fill("0.013")
    page.get_by_label("Raw weights").check()
    expect_predictions(weights, raw=True)
    page.reload()
    expect_predictions(weights, raw=True)

    page.get_by_label("Which is at least").fill("2")
    page.keyboard.press("Enter")
    expect(trade_off).to_contain_text("No weights are predicted to meet this limit.")

    tab.press("Train these weights")
    page.get_by_role("combobox", name="Base").select_option("phantoms")
    tab.fill({"Name": "Lost training"})
    tab.expect_failed_requests("net::ERR_")
    tab.lose_the_reply_to("/train")
    tab.press("Train")
    expect(page.get_by_role("alert")).to_contain_text("No reply came")
    tab.press("Train")
    page.wait_for_url("**/searches/*")
    assert [each["name"] for each in server.get("/searches")].count("Lost training") == 1
    search = server.wait(page.url.rpartition("/")[2])
    assert search["best"]["weights"] == weights
    assert search["plan"]["training"]["recipe"]["scale_advantages"] is False

    tab.go("/preview/phantoms")
    expect(trade_off.locator("figcaption")).to_contain_text("Trained")
    trade_off.get_by_role("link", name="Use the best").click()
    expect(page.get_by_label("CIDEr, exactly")).not_to_have_value("0.013")
    assert "w.cider=" in page.url
