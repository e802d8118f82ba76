from tests.support.in_process import call
from tests.support.reports import compile_latex, record_in


def test_a_previewed_search_marks_what_is_predicted_and_reruns(server, tmp_path):
    def play(search_id):
        route = f"/searches/{search_id}"
        while asked := server.post(f"{route}/ask"):
            cider, style = asked[0]["weights"].values()
            metrics = {"score": 2 - (cider - 0.4) ** 2 + style / 50, "f1": cider / style}
            server.post(f"{route}/trials/{asked[0]['trial']}/tell", metrics=metrics)
        return [(trial["weights"], trial["score"]) for trial in server.get(f"{route}/trials")]

    request = {"weight": {"cider": "0..1", "style": "1,2,4"}, "front": ["score", "f1"]}
    search = server.post("/searches", external=True, preview=True, dataset="phantoms", **request)
    trials = play(search["id"])
    call(server.home, "report", search["id"], tmp_path).check_returncode()
    table = (tmp_path / "tables" / "preview.md").read_text()
    assert "Preview of synthetic data" in table
    assert "| Predicted | Trained |" in table
    assert "Whole grid (projected) | 15 |" in (tmp_path / "tables" / "cost.md").read_text()
    assert play(server.post("/searches", **record_in(tmp_path)["request"])["id"]) == trials
    compile_latex(tmp_path)
