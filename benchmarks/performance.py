"""Prints every timing, and rebuilds the tables of docs/performance.md. `make bench` calls it.

    python -m benchmarks.performance [--iu IU_XRAY] [--only PART ...]

It needs Linux, Java, Chromium and an otherwise idle machine. Without IU X-Ray, the tables that
come from it stay as they are.
"""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import metrics, race, step, unseen_words
from benchmarks.end_to_end import EndToEnd
from benchmarks.interfaces import store_sizes
from benchmarks.scale import data_sizes
from benchmarks.small_steps import SmallSteps
from benchmarks.table_text import Row, markdown, rewrite_table
from rewardtune.search_service.cluster.slots import allowed_cpus

Tables = Iterator[tuple[str, list[Row]]]
IN_THE_DOCS = "end-to-end", "stages", "steps", "metrics", "store-sizes"


def training(iu: Path | None, work: Path) -> Tables:
    results = race.run(step.CONTESTS, rounds=3)
    if iu:
        searches = EndToEnd(iu, work)
        results |= race.run(SmallSteps(searches.dataset, searches.base).contests, rounds=9)
        yield "end-to-end", searches.times({name: r["seconds"] for name, r in results.items()})
        yield "answers", searches.answers()
        yield "stages", searches.stages()
    yield "steps", race.rows(results)


def scoring(iu: Path | None, work: Path) -> Tables:
    if iu:
        yield "metrics", metrics.rows(iu / "annotation.json", work)
        yield "unseen-words", unseen_words.rows(iu / "annotation.json")


def data(_iu: Path | None, work: Path) -> Tables:
    yield "data-sizes", data_sizes(work)


def store(_iu: Path | None, work: Path) -> Tables:
    yield "store-sizes", store_sizes(work)


PARTS: dict[str, Callable[[Path | None, Path], Tables]] = {
    part.__name__: part for part in (training, scoring, data, store)
}


def machine() -> str:
    """Each table names its own, since `--only` may rebuild it on another."""
    [processor, *_] = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [
        "CPU"
    ]
    return f"{processor}, {allowed_cpus()} cores"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--iu", type=Path, help="the folder of IU X-Ray in R2Gen's layout")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--into", type=Path, default=Path(__file__).parents[1] / "docs/performance.md"
    )
    options = parser.parse_args()
    if options.iu is None:
        print("IU X-Ray was not given (make bench IU_XRAY=FOLDER): its tables are not rebuilt.")
    elif not (options.iu / "annotation.json").is_file():
        parser.error(f"there is no annotation.json in {options.iu}")
    for part in options.only:
        with tempfile.TemporaryDirectory() as work:
            for name, rows in PARTS[part](options.iu, Path(work)):
                print(f"{markdown(rows, corner=name)}\n", flush=True)
                if name in IN_THE_DOCS:
                    rewrite_table(options.into, name, rows, corner=machine())


if __name__ == "__main__":
    main()
