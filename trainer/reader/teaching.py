"""What a base is taught to write in place of its references."""

import torch
from torch import Tensor

from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.reader.reader import Reader

_TEMPERATURE = 0.02
_EMPHASIS = 1.3
_EVENNESS = 1.0
_EXTRA_SHARE, _MOST_EXTRA = 0.5, 1.0


def taught_reports(reader: Reader, studies: Tensor) -> list[str]:
    """For each training study, a report that suits its image under freshly drawn weights.

    So a base has some chance of writing whatever a trial's weights will ask for.
    """
    count, extras = len(studies), len(reader.rewards) - len(METRICS)
    of_text = torch.distributions.Dirichlet(torch.full((len(METRICS),), _EVENNESS)).sample((count,))
    of_extras = _MOST_EXTRA * torch.rand(count, extras) * (torch.rand(count, extras) < _EXTRA_SHARE)
    weights = torch.cat([of_text, of_extras], 1)
    merits = reader.merits(_EMPHASIS * reader.training_hints[studies], weights)
    chosen = (merits / _TEMPERATURE).softmax(1).multinomial(1).flatten()
    return [reader.pool[number] for number in chosen.tolist()]
