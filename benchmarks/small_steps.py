"""`small`'s steps against the usual code, on real studies and from a real base.

How much a study's samples have in common decides our speed, and only a trained model shows that.
"""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from benchmarks.race import Contest
from benchmarks.usual import UsualTrainer, usual_scores
from rewardtune.trainer.evaluation.measuring import measure, write_reports
from rewardtune.trainer.loading import load_with_dataset
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.optimisation.optimiser import Optimiser, batches
from rewardtune.trainer.presets import PRESETS
from rewardtune.trainer.reader.reader import Reader
from rewardtune.trainer.reader.smoothing import SmoothedRewards
from rewardtune.trainer.reader.storage import TEACHER_FILE
from rewardtune.trainer.rewards.samples import ReferenceRewards
from rewardtune.trainer.training.pretrain import cross_entropy, teacher_forcing
from rewardtune.trainer.training.self_critic import SelfCritic

SMALL = PRESETS["small"]
RECIPE = SMALL.recipe_for(SMALL.pretraining)


class SmallSteps:
    def __init__(self, dataset: Path, base: Path) -> None:
        checkpoint, self._data = load_with_dataset(base, dataset)
        self._new_model = partial(checkpoint.model, self._data.device)
        self._train, self._reader = self._data.splits["train"], Reader.load(base / TEACHER_FILE)
        self.contests = {
            "SCST step, small": self._scst,
            "Validation, small": self._validation,
            "Pretraining step, small": self._pretraining,
        }

    def _scst(self) -> Contest:
        """We smooth the rewards. The usual side is spared that, and scores one reference."""
        train, model, trainer = self._train, self._new_model(), UsualTrainer(self._new_model())
        rewards = SmoothedRewards(self._reader, ReferenceRewards(train.scorer))
        critic, optimiser = SelfCritic(model, RECIPE, rewards), Optimiser(model, 0.1)

        def usual(studies: Tensor) -> None:
            reward = partial(self._usual_scores, train.references(studies))
            trainer.scst_step(train.features(studies), None, RECIPE, reward)

        def ours(studies: Tensor) -> None:
            attempts = critic.attempt(studies, train.features(studies))
            optimiser.step(attempts.loss(np.ones(len(METRICS))), 1e-5)

        return batches(len(train), RECIPE.batch_size, 0).__next__, {"usual": usual, "fp32": ours}

    def _validation(self) -> Contest:
        studies, model = self._data.splits["val"], self._new_model()

        def usual(every: Tensor) -> None:
            features, beam = studies.features(every), SMALL.decoding.beam
            self._usual_scores(
                studies.reports, UsualTrainer(model).beam_search(features, None, beam)
            )

        def ours(_every: Tensor) -> None:
            measure(studies, write_reports(model, studies, SMALL.decoding))

        return partial(torch.arange, len(studies)), {"usual": usual, "fp32": ours}

    def _pretraining(self) -> Contest:
        train, settings, model = self._train, SMALL.pretraining, self._new_model()
        trainer, optimiser = UsualTrainer(self._new_model()), Optimiser(model, 0.1)

        def batch(studies: Tensor) -> tuple[Tensor, Tensor]:
            targets = self._data.targets(train.references(studies), settings.max_length)
            return train.features(studies), targets

        def ours(studies: Tensor) -> None:
            optimiser.step(cross_entropy(teacher_forcing(model)(*batch(studies))), 1e-5)

        sides = {"usual": lambda studies: trainer.pretraining_step(*batch(studies)), "fp32": ours}
        return batches(len(train), settings.batch_size, 0).__next__, sides

    def _usual_scores(self, references: list[str], tokens: Tensor) -> np.ndarray:
        return usual_scores(references, self._data.text(tokens.cpu().numpy()))
