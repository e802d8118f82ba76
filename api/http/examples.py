"""Request bodies shown in the OpenAPI page."""

from typing import Any

from fastapi import Body
from fastapi.openapi.models import Example

SEARCHES: dict[str, dict[str, Any]] = {
    "Greedy over three metrics": {
        "base": "iu",
        "strategy": "greedy",
        "metrics": ["bleu4", "cider", "meteor"],
        "max_weight": 3,
    },
    "Guided, then confirmed with fresh seeds": {"base": "iu", "strategy": "guided", "confirm": 5},
    "Blends of one expert per metric": {"base": "iu", "strategy": "guided", "blend": True},
    "A table of recorded scores (made up)": {
        "strategy": "grid",
        "table": [
            {"bleu4": 1, "cider": 1, "score": 2.03},
            {"bleu4": 1, "cider": 2, "score": 1.98},
            {"bleu4": 2, "cider": 1, "score": 2.06},
            {"bleu4": 2, "cider": 2, "score": 2.01},
        ],
    },
}
BUDGETS = {"More trials": {"max_trials": 40}, "A verdict": {"confirm": 5}}
DATASETS: dict[str, dict[str, Any]] = {
    "IU X-Ray in R2Gen's layout": {"name": "iu", "path": "/data/iu_xray"},
    "A dry run of a manifest": {"name": "own", "path": "/data/own/studies.csv", "dry_run": True},
    "MIMIC-CXR's Findings": {
        "name": "mimic",
        "path": "/data/mimic-cxr-jpg",
        "reports": "/data/mimic-cxr-reports.zip",
        "sections": "findings",
    },
}
BASES = {"Longer pretraining": {"name": "iu", "dataset": "iu", "recipe": {"epochs": 30}}}
PAIRS = {
    "Two reports": {
        "pairs": [
            {"reference": "both lungs are clear .", "candidate": "the lungs are clear ."},
            {"reference": "the heart is large .", "candidate": "the heart is not large ."},
        ]
    }
}


def body_like(examples: dict[str, Any]) -> Any:
    return Body(openapi_examples={name: Example(value=body) for name, body in examples.items()})
