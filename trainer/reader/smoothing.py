"""Rewards without the luck of one reference.

Which words a radiologist chose for a study is some 95% of a reward's variance, and drowns the part
that depends on the image. So a sample earns what it is expected to among studies that look alike.

Shapes: B studies, S samples per study, T words, K rewards, H hint values.
"""

import numpy as np

from rewardtune.trainer.metrics.ragged import Floats, Ints
from rewardtune.trainer.reader.reader import Reader, with_intercept
from rewardtune.trainer.rewards.samples import ReferenceRewards

_MOST_REMEMBERED = 2**15


class SmoothedRewards:
    def __init__(self, reader: Reader, rewards: ReferenceRewards) -> None:
        self._rewards, self._landmarks = rewards, reader.landmarks.numpy()
        self._hints = with_intercept(reader.training_hints).numpy()
        self._smoothing = reader.smoothing.numpy()
        self._known: dict[bytes, Floats] = {}

    def for_own_study(self, tokens: Ints, studies: Ints) -> Floats:
        found: Floats = np.einsum("bh,bshk->bsk", self._hints[studies], self._effects(tokens))
        return found

    def for_other_studies(self, tokens: Ints, studies: Ints) -> Floats:
        return self._effects(tokens)[:, :, 0]

    def _effects(self, tokens: Ints) -> Floats:
        """[B, S, 1 + H, K]. Samples repeat themselves, so each is scored once."""
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        rows = tokens.reshape(-1, tokens.shape[2])
        keys = [row.tobytes() for row in rows]
        if new := {key: row for key, row in zip(keys, rows, strict=True) if key not in self._known}:
            table = self._rewards.table(np.stack(list(new.values())), self._landmarks)
            self._known.update(zip(new, self._smoothing @ table, strict=True))
        effects = np.stack([self._known[key] for key in keys])
        return effects.reshape(*tokens.shape[:2], *effects.shape[1:])
