"""Pairs per CPU-second for all seven metrics, against pycocoevalcap in the same run. Needs Java.

python -m benchmarks.metrics IU_XRAY/annotation.json [--pairs 100000]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil

from tests.trainer.metrics.oracle import Oracle
from tests.trainer.metrics.samples import encode, random_pairs, read_reports
from trainer.metrics.scorer import Scorer
from trainer.metrics.text import score_texts

BATCHES = (16, 96, 1024)
WARM_UP_PAIRS = 2000
SCORE_FILE = """
import json, pathlib, sys
from trainer.metrics.pairs import read_pairs
from trainer.metrics.text import score_texts
print(json.dumps(vars(score_texts(*read_pairs(pathlib.Path(sys.argv[1]))))))
"""

T = TypeVar("T")


def cpu_seconds() -> float:
    """Of this process and its children, ended or running (the JVM)."""
    this = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (this, *this.children()))


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = cpu_seconds()
    return work(), cpu_seconds() - start


def time_pycocoevalcap(references: list[str], candidates: list[str]) -> tuple[np.ndarray, float]:
    oracle = Oracle()
    oracle.score(references[:WARM_UP_PAIRS], candidates[:WARM_UP_PAIRS])
    return timed(lambda: oracle.score(references, candidates)[1])


def time_ids(references: list[str], candidates: list[str], batch: int) -> tuple[np.ndarray, float]:
    words, tokens, lengths = encode(candidates)
    scorer = Scorer(words, references)
    batches = np.split(np.arange(len(tokens)), range(batch, len(tokens), batch))
    return timed(lambda: np.vstack([scorer.per_report(tokens[i], lengths[i], i) for i in batches]))


def time_file(references: list[str], candidates: list[str]) -> tuple[np.ndarray, float]:
    """From the start of a new Python to its printed JSON."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pairs.jsonl")
        pairs = zip(references, candidates, strict=True)
        path.write_text("\n".join(json.dumps({"reference": r, "candidate": c}) for r, c in pairs))
        output, seconds = timed(
            lambda: subprocess.check_output([sys.executable, "-c", SCORE_FILE, path])
        )
    return np.array([list(item.values()) for item in json.loads(output)["items"]]), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotation", type=Path, help="an annotation file in R2Gen's layout")
    parser.add_argument("--pairs", type=int, default=100_000)
    arguments = parser.parse_args()
    pairs = random_pairs(read_reports(arguments.annotation, "keep"), arguments.pairs)
    score_texts(["fill the caches"], ["of compiled code and paraphrases"])

    runs = {f"token ids, {batch} a call": time_ids(*pairs, batch) for batch in BATCHES}
    runs["text file, end to end"] = time_file(*pairs)
    expected, baseline = runs["pycocoevalcap, warm JVM"] = time_pycocoevalcap(*pairs)
    print("| Path | Pairs per CPU-second | Ratio | Largest difference |\n|---|--:|--:|--:|")
    for name, (scores, seconds) in runs.items():
        rate, difference = arguments.pairs / seconds, np.abs(scores - expected).max()
        print(f"| {name} | {rate:,.0f} | {baseline / seconds:.0f}x | {difference:.0e} |")


if __name__ == "__main__":
    main()
