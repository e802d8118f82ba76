"""Choices that their scores alone would make look wrong. The results are told, so no Ray runs."""

from playwright.sync_api import expect


def told(server, metrics_of, **request):
    route = f"/searches/{server.post('/searches', external=True, **request)['id']}"
    while asked := server.post(f"{route}/ask"):
        server.post(f"{route}/trials/{asked[0]['trial']}/tell", metrics=metrics_of(asked[0]))
    return server.get(route)


def test_greedy_says_why_it_passes_over_higher_scores(tab, server):
    results = {
        (1, 1): {"score": 2.0},
        (2, 1): {"score": 1.9},
        (1, 2): {"score": 2.5, "collapsed": 1},
        (3, 1): {"score": 2.6, "f1": 0},
        (1, 3): {"score": 2.4, "collapsed": 1},
    }
    search = told(
        server,
        lambda asked: {"f1": 1} | results[tuple(asked["weights"].values())],
        strategy="greedy",
        weight={"a": "1,2,3", "b": "1,2,3"},
        require=["f1>=0.5"],
    )
    tab.go(f"/searches/{search['id']}")
    expect(tab.card("Round by round").locator(".hint")).to_contain_text(
        [
            "Trial 1 scored higher, but is the starting point",
            "Trial 3 scored higher, but collapsed.",
            "Trial 4 scored higher, but broke a limit.",
            "Trials 3, 5 scored higher, but collapsed.",
        ]
    )
    expect(tab.card("Best weights").get_by_role("listitem")).to_contain_text(
        [
            "Trial 3 (2.5000) and 1 more scored higher than the winner, but collapsed",
            "Trial 4 (2.6000) scored higher than the winner, but broke a limit",
        ]
    )


def test_a_repeated_ratio_is_named(tab, server):
    search = told(
        server,
        lambda asked: {"score": asked["weights"]["a"] / asked["weights"]["b"]},
        strategy="greedy",
        weight={"a": "1,2", "b": "1,2"},
        scale_free=True,
    )
    tab.go(f"/searches/{search['id']}")
    expect(tab.card("Round by round").locator(".hint").last).to_have_text(
        "2:2 is the same ratio as 1:1, so trial 1 stands for both."
    )


def test_a_winner_below_its_curve_has_its_reason(tab, server):
    def noisy(asked):
        return {"score": asked["weights"]["a"] + asked["trial"] * 7 % 5 / 5}

    search = told(server, noisy, strategy="guided", weight={"a": "0..2"}, max_trials=10)
    highest = max(trial["score"] for trial in server.get(f"/searches/{search['id']}/trials"))
    assert search["best"]["score"] < highest
    tab.go(f"/compare?ids={search['id']}")
    expect(tab.column("Side by side", 1)).to_contain_text("best by a model fitted to all trials")
    expect(tab.column("Side by side", 2)).to_have_text(
        f"{search['best']['score']:.4f}highest {highest:.4f}"
    )
    expect(tab.card("Best against trials").locator("figcaption")).to_contain_text("A's winner")
