"""`benchmarks.tables` on phantoms, which also takes each model through pretraining and SCST."""

import sys
from dataclasses import replace

import pytest

from benchmarks import experiments, tables
from benchmarks.table_text import published
from rewardtune.search_service.strategies.space import Space
from rewardtune.trainer.importing.synthetic import draw_phantoms
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.settings import ARCHITECTURES
from tests.trainer.conftest import DEMO

WITHOUT_BART = [model for model in ARCHITECTURES if model != "progressive"]
TINY = replace(
    DEMO,
    data=replace(DEMO.data, image_side=32),
    pretraining=replace(DEMO.pretraining, width=8, max_length=4, epochs=1),
    recipe=replace(DEMO.recipe, steps=1, samples=2, batch_size=200),
)


def test_one_command_trains_what_is_missing_and_rewrites_the_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "PRESETS", dict.fromkeys(tables.PRESETS, TINY))
    monkeypatch.setattr(tables, "SOURCES", dict.fromkeys(tables.SOURCES, ("", "keep")))
    space = Space({"bleu1": (1, 2), "cider": (1, 2)}, scale_free=True)
    monkeypatch.setattr(tables, "SEARCH_SPACE", space)
    draw_phantoms(tmp_path / "source", studies=100)
    page = tmp_path / "results.md"
    blocks = (
        f"On {name}\n<!-- table: {name} -->stale<!-- end of table -->" for name in tables.TABLES
    )
    page.write_text("\n".join(blocks), "utf-8")

    def run():
        paths = tmp_path / "source", tmp_path / "work", "--into", page
        options = "--seeds", "1", "--train", *WITHOUT_BART
        monkeypatch.setattr(sys, "argv", ["tables", *map(str, paths), *options])
        tables.main()
        return page.read_text("utf-8")

    text = run()
    assert [model for model in ARCHITECTURES if f"| `{model}` |" in text] == WITHOUT_BART
    assert "stale" not in text
    assert all(f"On {name}\n" in text for name in tables.TABLES)
    for cell in ("| `m-linear`, on |", "*2.211*", ", of 3 tried |", "`clinical_f1` at"):
        assert cell in text

    for work in ("build_dataset", "pretrain", "train_trial", "evaluate"):
        monkeypatch.delattr(experiments, work)
    assert run() == text
    longer = replace(TINY, pretraining=replace(TINY.pretraining, epochs=2))
    monkeypatch.setitem(tables.PRESETS, "small", longer)
    with pytest.raises(NameError, match="pretrain"):
        run()


@pytest.mark.parametrize(
    ("table", "row"),
    [
        *(("VI", model) for model in ("no-attention", "att2in", "adaatt", "adaatt-mo")),
        *(("II", f"{kind}-linear {switch}") for kind in "xm" for switch in ("on", "off")),
        *(("I", model) for model in ("top-down", "mrma", "rtmic")),
    ],
)
def test_a_transcribed_row_adds_up_to_its_printed_score(table, row):
    found = published(table, row)
    total = sum(float(found[metric]) for metric in METRICS)
    assert total == pytest.approx(float(found["score"]), abs=3e-4)
