"""Scoring a combination without training it, by interpolating the parameters of experts."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rewardtune.search_service.processes.log_file import logging_failure
from rewardtune.search_service.runners.base import Measurement, Runner, Task, TrialResult
from rewardtune.search_service.runners.evaluator import Evaluator
from rewardtune.search_service.runners.scst import TrainingRecord
from rewardtune.search_service.runners.versions import BLEND_VERSION
from rewardtune.search_service.strategies.values import Weights
from rewardtune.trainer.results import Split


@dataclass(frozen=True)
class BlendRunner(Runner):
    evaluator: Evaluator
    experts: Mapping[str, str]
    """The key of each metric's expert."""
    scaled_advantages: bool

    tasks_per_job = 4

    @property
    def identity(self) -> Mapping[str, object]:
        return {"experts": dict(self.experts), "version": BLEND_VERSION}

    @property
    def method(self) -> str:
        return f"{self.evaluator.method} without image gain"

    @property
    def needed_models(self) -> Collection[str]:
        return self.experts.values()

    def mix(self, weights: Weights) -> dict[str, float]:
        """Each expert's share: that of its metric in the gradient of training on `weights`."""
        shares = {name: float(weights.get(name, 0)) for name in sorted(self.experts)}
        if not self.scaled_advantages:
            shares = {name: share * self._spread(name) for name, share in shares.items()}
        return {name: share / sum(shares.values()) for name, share in shares.items()}

    def run(self, tasks: Sequence[Task]) -> list[TrialResult]:
        from rewardtune.trainer.training.blend import evaluate_blends

        self.evaluator.versions.require_installed()
        began = time.perf_counter()
        mixes = [list(self.mix(task.weights).values()) for task in tasks]
        evaluator = self.evaluator
        with logging_failure(*(evaluator.home.log(f"trial-{task.key}") for task in tasks)):
            evaluations = evaluate_blends(
                evaluator.dataset,
                self._folders,
                mixes,
                evaluator.decoding,
                evaluator.hosted_rewards,
            )
        seconds = (time.perf_counter() - began) / len(tasks)
        return [TrialResult(0, Measurement(each.score, each, seconds)) for each in evaluations]

    def measure_as_model(self, task: Task, split: Split) -> Measurement:
        """Save a blend, and evaluate it in full."""
        from rewardtune.trainer.training.blend import save_blend

        mix = list(self.mix(task.weights).values())
        save_blend(self._folders, mix, self.evaluator.home.model(task.key))
        return self.evaluator.measure(task.key, split)

    def _spread(self, metric: str) -> float:
        """From the metric's own expert, since a trial measures no extra reward unweighed."""
        record = TrainingRecord.path(self.evaluator.home.model(self.experts[metric])).read_bytes()
        return TrainingRecord.model_validate_json(record).summary.advantage_spread[metric]

    @property
    def _folders(self) -> list[Path]:
        return [self.evaluator.home.model(self.experts[name]) for name in sorted(self.experts)]
