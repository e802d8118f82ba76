"""Record pycocoevalcap's values for sentences of our own. Needs Java.

python -m tests.trainer.metrics.record_oracle
"""

import json
from pathlib import Path

from tests.trainer.metrics import samples
from tests.trainer.metrics.oracle import Oracle

RECORDED = Path(__file__).with_name("recorded.jsonl")

# (reference, candidate)
QUIRKS = [
    ("lung", "lungs"),  # stem and synonym compete, so neither is forced
    ("the lung", "the lungs"),
    ("later", "lateral"),  # snowballstemmer 3 stems these apart
    ("heart normal", "normal heart"),
    ("seen at c5", "seen at as"),  # equal Java hashes
    ("the bronchus", "the bronchi"),
    ("a large mass", "a big mass"),
    ("a number of nodules", "several nodules"),
    ("several nodules", "a number of nodules"),
    ("", ""),
    ("", "clear"),
    ("clear", ""),
    ("clear  lungs ", ""),
    ("clear  lungs", " clear lungs"),
    ("clear\tlungs", "clear\xa0lungs"),
    ("the < unk > is clear", "the <unk> is clear"),
    ("a b-c x ray", "a-b-c x-ray"),
    ("Heart: normal, 1,000 ml.", "heart normal,1,000 ml ."),
    ("A 1.5 cm nodule. No change.", "a 1.5-cm nodule. no change."),
    ("See No. 5 by Dr. Lee, e.g. today... Fine", "see No. Five by dr. Lee, eg today .. fine"),
    ("The patient's 1990's film isn't 'old'", "the patient\u2019s 1990 's film is n't \u201cold"),
    ("clear lungs", "clear ||| lungs"),
    ("a, ,b", "a,  ,b"),
]


def sets():
    yield "quirks", ([pair[0] for pair in QUIRKS], [pair[1] for pair in QUIRKS])
    yield "one pair", (["the lungs are clear ."], ["the lungs are clear ."])
    yield "untidy", samples.untidy_pairs(150)
    for punctuation in ("keep", "strip"):
        reports = samples.written_reports(100, punctuation)
        yield f"reports, {punctuation}", samples.random_pairs(reports, 40)
        yield f"degenerate, {punctuation}", samples.degenerate_pairs(reports, 60)


def main():
    oracle, rows = Oracle(), []
    for name, (references, candidates) in sets():
        corpus, items = oracle.score(references, candidates)
        rows.append({"set": name, "corpus": corpus.round(12).tolist()})
        for *pair, scores in zip(references, candidates, items.round(12).tolist(), strict=True):
            rows.append({"pair": pair, "scores": scores})
    RECORDED.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def read_recorded():
    """Set name -> (references, candidates, corpus values, values per report)."""
    recorded = {}
    for row in map(json.loads, RECORDED.read_text().splitlines()):
        if "set" in row:
            references, candidates, _, items = recorded[row["set"]] = [], [], row["corpus"], []
        else:
            references.append(row["pair"][0])
            candidates.append(row["pair"][1])
            items.append(row["scores"])
    return recorded


if __name__ == "__main__":
    main()
