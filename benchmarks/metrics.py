"""Pairs per CPU-second for all seven metrics, against pycocoevalcap in the same run."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil

from benchmarks.table_text import Row
from benchmarks.timing import command
from rewardtune.trainer.metrics.scorer import Scorer
from rewardtune.trainer.metrics.text import score_texts
from tests.trainer.metrics.oracle import Oracle
from tests.trainer.metrics.samples import encode, random_pairs, read_reports

BATCHES = (16, 96, 1024)
WARM_UP_PAIRS = 2000
PAIRS = 100_000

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


def time_command(
    references: list[str], candidates: list[str], work: Path
) -> tuple[np.ndarray, float]:
    path, pairs = work / "pairs.jsonl", zip(references, candidates, strict=True)
    path.write_text("\n".join(json.dumps({"reference": r, "candidate": c}) for r, c in pairs))
    timing, seconds = timed(lambda: command(work, "score", path, "--json"))
    return np.array([list(item.values()) for item in timing.document["items"]]), seconds


def rows(annotation: Path, work: Path) -> list[Row]:
    pairs = random_pairs(read_reports(annotation, "keep"), PAIRS)
    score_texts(["fill the caches"], ["of compiled code and paraphrases"])
    runs = {f"Token ids, {batch} a call": time_ids(*pairs, batch) for batch in BATCHES}
    runs["`rewardtune score --json`"] = time_command(*pairs, work)
    expected, baseline = runs["pycocoevalcap, warm JVM"] = time_pycocoevalcap(*pairs)
    return [
        {
            "": name,
            "Pairs per CPU-second": f"{PAIRS / seconds:,.0f}",
            "Ratio": f"{baseline / seconds:.0f}x",
            "Largest difference": f"{np.abs(scores - expected).max():.0e}",
        }
        for name, (scores, seconds) in runs.items()
    ]
