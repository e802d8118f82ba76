from prometheus_client.parser import text_string_to_metric_families

from tests.support.tables import peaked_table


def scrape(server):
    text = server.http.get("/metrics").raise_for_status().text
    return {
        (sample.name.removeprefix("rewardtune_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_metrics_count_searches_trials_and_requests(guarded):
    before = scrape(guarded)
    for _ in range(2):
        search = guarded.search(name="private", table=peaked_table(9.0), max_trials=3)
    guarded.http.get("/searches/nothing")
    after = scrape(guarded)

    growth = {key: value - before.get(key, 0) for key, value in after.items()}
    assert growth["searches", "finished"] == 2
    assert (growth["trials", "trained"], growth["trials", "reused"]) == (3, 3)
    assert growth["runner_seconds",] > 0
    assert growth["request_seconds_count", "launch_search", "201"] == 2
    assert growth["request_seconds_count", "get_search", "404"] == 1
    assert (after["trials", "running"], after["cpus",]) == (0, 1)
    assert not any(secret in str(after) for secret in ("private", search["id"]))
