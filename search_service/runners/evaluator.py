"""Evaluating a stored model, and keeping the reports that it wrote."""

import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from search_service.home import Home
from search_service.runners.base import Measurement
from trainer.clinical.rules import rules_id
from trainer.files import fingerprint, write_json
from trainer.metrics.names import EVALUATION_VERSION
from trainer.results import Split, WrittenReport
from trainer.settings import Decoding


@dataclass(frozen=True)
class Evaluator:
    home: Home
    dataset_id: str
    decoding: Decoding

    @property
    def dataset(self) -> Path:
        return self.home.dataset(self.dataset_id)

    @property
    def method(self) -> str:
        return fingerprint([asdict(self.decoding), EVALUATION_VERSION, rules_id()])

    def measure(self, model: str, split: Split) -> Measurement:
        from trainer.evaluation import evaluate

        began = time.perf_counter()
        evaluation, reports = evaluate(self.dataset, self.home.model(model), split, self.decoding)
        write_json(self._reports_file(model, split), [vars(report) for report in reports])
        return Measurement(evaluation.score, evaluation, time.perf_counter() - began)

    def reports(self, model: str, split: Split) -> list[WrittenReport]:
        """Empty unless `measure` has run."""
        if not (path := self._reports_file(model, split)).exists():
            return []
        return [WrittenReport(**report) for report in json.loads(path.read_bytes())]

    def _reports_file(self, model: str, split: Split) -> Path:
        return self.home.model(model) / f"reports-{split}-{self.method}.json"
