"""What a base is taught to write in place of its references."""

import torch
from torch import Tensor
from torch.distributions import Dirichlet

from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.reader.reader import Reader

_TEMPERATURE = 0.012
# A regression's predictions shrink towards the mean, and a model's likeliest report shrinks again.
_EMPHASIS = 1.5
_EVENNESS = 2.0
_EXTRA_SHARE, _MOST_EXTRA = 0.4, 1.0


def taught_reports(reader: Reader, studies: Tensor) -> list[str]:
    """For each training study, a report that suits its image."""
    chances = (teaching_merits(reader, studies) / _TEMPERATURE).softmax(1)
    return [reader.pool[number] for number in chances.multinomial(1).flatten().tolist()]


def teaching_merits(reader: Reader, studies: Tensor) -> Tensor:
    """[B, P], under weights drawn afresh for each study.

    So a base has some chance of writing whatever a trial's weights will ask for.
    """
    shape = len(studies), len(reader.rewards) - len(METRICS)
    of_text = Dirichlet(torch.full((len(studies), len(METRICS)), _EVENNESS)).sample()
    of_extras = _MOST_EXTRA * torch.rand(shape) * (torch.rand(shape) < _EXTRA_SHARE)
    weights = torch.cat([of_text, of_extras], 1)
    return reader.merits(_EMPHASIS * reader.training_hints[studies], weights)
