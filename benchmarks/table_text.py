"""Figures as Markdown tables, and evaluations with the papers' figures beside them."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev

from rewardtune.trainer.metrics.names import METRIC_TITLES, METRICS
from rewardtune.trainer.results import Evaluation
from rewardtune.trainer.storage.files import atomic_path

Row = dict[str, str]
"""Cells by their column's heading."""

HEADINGS = dict(zip(METRICS, METRIC_TITLES, strict=True))


def published(table: str, row: str) -> dict[str, str]:
    lines = Path(__file__).with_name("published_tables.csv").read_text("utf-8").splitlines()
    records = csv.DictReader(line for line in lines if not line.startswith("#"))
    return next((each for each in records if (each["table"], each["row"]) == (table, row)), {})


def score_row(name: str, seeds: Sequence[Evaluation], paper: Mapping[str, str] = {}) -> Row:
    row = {"": name} | {head: f"{_mean(seeds, key):.3f}" for key, head in HEADINGS.items()}
    row |= _score_cells(seeds)
    for key, head in {**HEADINGS, "score": "Score"}.items():
        if paper.get(key):
            row[head] += f" *{float(paper[key]):.3f}*"
    return row


def markdown(rows: Sequence[Row], corner: str = "") -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [[column or corner for column in columns], ["---"] * len(columns)]
    lines += [[row.get(column, "") for column in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def with_table(document: str, name: str, table: str) -> str:
    """The document with `table` in place of what stands between that name's markers."""
    start, end = f"<!-- table: {name} -->", "<!-- end of table -->"
    block = re.compile(f"{start}.*?{end}", re.DOTALL)
    if not block.search(document):
        raise SystemExit(f"the document lacks the markers {start} and {end}")
    return block.sub(lambda _: f"{start}\n\n{table}\n\n{end}", document)


def rewrite_table(file: Path, name: str, rows: Sequence[Row], corner: str = "") -> None:
    document = with_table(file.read_text("utf-8"), name, markdown(rows, corner))
    with atomic_path(file) as partial:
        partial.write_text(document, "utf-8")


def side_by_side(columns: Mapping[str, Iterable[tuple[str, object]]]) -> list[Row]:
    """Each column gives its cells with their rows' names. They are printed as they come."""
    rows: dict[str, Row] = {}
    for heading, cells in columns.items():
        for name, cell in cells:
            rows.setdefault(name, {"": name})[heading] = str(cell)
            print(f"{heading}: {name}: {cell}", flush=True)
    return list(rows.values())


def _score_cells(seeds: Sequence[Evaluation]) -> Row:
    """A Score never stands without the signs of whether the model looks at the image."""
    return {
        "Score": mean_and_sd(seeds, "score"),
        "Distinct": f"{_mean(seeds, 'distinct_reports'):.0f}",
        "Image gain": f"{_mean(seeds, 'image_gain'):.3f}",
        "Collapsed": f"{sum(each.collapsed for each in seeds)} of {len(seeds)}",
    }


def _mean(seeds: Sequence[Evaluation], key: str) -> float:
    return fmean(getattr(each, key) for each in seeds)


def mean_and_sd(seeds: Sequence[Evaluation], key: str) -> str:
    spread = f" ± {stdev(getattr(each, key) for each in seeds):.3f}" if len(seeds) > 1 else ""
    return f"{_mean(seeds, key):.3f}{spread}"
