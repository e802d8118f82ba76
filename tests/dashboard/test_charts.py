"""What every chart does, on a search whose trials are told."""

from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

SVG = "{http://www.w3.org/2000/svg}"
NAME = "<b>Told</b> & drawn"
# The second collapsed far below the rest, and the fourth just above them.
SCORES = [2.40, 0.5, 2.46, 2.52, 2.50]


@pytest.fixture(scope="module")
def told(server):
    request = {"name": NAME, "external": True, "strategy": "grid", "weight": {"a": "1,2,3,4,5"}}
    route = f"/searches/{server.post('/searches', **request)['id']}"
    for asked, score in zip(server.post(f"{route}/ask", count=5), SCORES, strict=True):
        metrics = {"score": score, "collapsed": int(asked["trial"] in (2, 4))}
        server.post(f"{route}/trials/{asked['trial']}/tell", metrics=metrics)
    return server.get(route)


def centre(mark):
    box = mark.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_chart_keeps_its_scale_and_answers_the_pointer(tab, told):
    tab.go(f"/searches/{told['id']}")
    mouse, chart = tab.page.mouse, tab.card("Best so far").locator("svg-chart")
    labels, winner = chart.locator(".axes text"), chart.locator(".dot").last
    chart.scroll_into_view_if_needed()
    assert chart.locator(".line").bounding_box()["height"] > chart.bounding_box()["height"] / 2
    mouse.move(*centre(chart.locator(".below")))
    expect(chart.locator(".near")).to_have_text("Trial 2: 0.5000 at 2")

    whole, (x, y) = labels.all_text_contents(), centre(winner)
    mouse.move(x - 60, y - 20)
    mouse.down()
    mouse.move(x + 10, y + 20)
    mouse.up()
    expect(chart.locator(".series :is(.dot, .cross, .below)")).to_have_count(1)
    tab.wait_for_polls(told["id"], 1)
    assert labels.all_text_contents() != whole
    chart.dblclick(position={"x": 100, "y": 20})
    expect(labels).to_have_text(whole)

    mouse.click(*centre(winner))
    expect(tab.page.get_by_role("heading", level=1)).to_have_text("Trial 5")


def test_a_download_stands_alone_on_white(tab, told):
    tab.go(f"/compare?ids={told['id']}")
    tab.press("Use dark")
    with tab.page.expect_download() as download:
        tab.card("Best against trials").get_by_role("button", name="Download SVG").click()
    assert download.value.suggested_filename == "best-score-against-trainings.svg"
    text = download.value.path().read_text()
    picture = ElementTree.fromstring(text)
    assert picture.find(f"{SVG}rect").get("fill") == "rgb(255, 255, 255)"
    assert "var(" not in text
    words = {each.text for each in picture.iter(f"{SVG}text")}
    assert {"Score", "Trainings", "2.50", f"A\u2002{NAME}"} <= words


DRAW = """async ([points, levels]) => {
    const { chart } = await import("./static/js/parts/chart.js");
    const { render } = await import("./static/js/core/dom.js");
    points ??= Array.from({ length: 5 ** 7 }, (_, at) => [at + 1, Math.log(at + 1)]);
    const series = [{ name: "Best", colour: "accent", line: "steps", symbol: "dot", points }];
    window.holder ??= document.body.appendChild(document.createElement("aside"));
    render(holder, chart({ label: "Made up", x: "x", y: "y", series, levels }));
}"""


def test_axes_suit_any_numbers_and_a_far_level_flattens_nothing(tab):
    figure = tab.page.locator("aside figure")
    labels = figure.locator(".axes text[text-anchor=end]")
    for scores, ticks in (
        ([2, 2], ["1.90", "1.95", "2.00", "2.05", "2.10"]),
        ([0, 0], ["\u22120.04", "\u22120.02", "0.00", "0.02", "0.04"]),
        ([-1500, 1500], ["\u22121,000", "0", "1,000"]),
        (
            [1e-12, 3e-12],
            ["1E\u221212", "1.5E\u221212", "2E\u221212", "2.5E\u221212", "3E\u221212"],
        ),
        ([1e300, 4e300], ["1E300", "2E300", "3E300", "4E300"]),
    ):
        tab.page.evaluate(DRAW, [list(map(list, enumerate(scores, 1))), []])
        expect(labels).to_have_text(ticks)

    levels = [{"name": "Base", "y": 2.44}, {"name": "Constant", "y": 2.13}]
    tab.page.evaluate(DRAW, [[[1, 2.48], [2, 2.53]], levels])
    keys = ["Best", "Base", "Constant (off the scale ↓)"]
    expect(figure.locator("figcaption span")).to_have_text(keys)
    expect(figure.locator("svg-chart .level")).to_have_count(1)

    tab.page.evaluate(DRAW, [None, []])
    expect(figure.locator(".axes")).to_contain_text("70,000")
    assert 1000 < figure.locator(".series .dot").get_attribute("d").count("M") < 4000
