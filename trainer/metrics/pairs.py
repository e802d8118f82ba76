"""Reading the file of reference and candidate reports that `rewardtune score` takes."""

from pathlib import Path

from rewardtune.trainer.storage.json_lines import read_texts


def read_pairs(path: Path) -> tuple[list[str], list[str]]:
    references, candidates = read_texts(path, "reference", "candidate")
    return references, candidates
