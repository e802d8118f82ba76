"""Made-up tables of recorded scores."""

import csv
import itertools

METRICS = ("bleu4", "cider", "meteor")
# What greedy asks for on the paper's Table V, and on `peaked_table`, which has the same peak.
GREEDY_ORDER = ["111", "211", "121", "112", "113", "212", "122", "312", "132"]


def peaked_table(peak=2.0):
    """Best at 1:1:2. Another `peak` makes another table, of which the memo knows nothing."""
    return [
        {
            "bleu4": bleu4,
            "cider": cider,
            "meteor": meteor,
            "score": round(
                peak - 0.01 * (bleu4 - 1) - 0.02 * (cider - 1) - 0.05 * abs(meteor - 2), 6
            ),
        }
        for bleu4, cider, meteor in itertools.product((1, 2, 3), repeat=3)
    ]


def spelled(weights):
    return "".join(str(weights[metric]) for metric in METRICS)


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path
