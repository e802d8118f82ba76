"""What a taught model is given, and what it learns to write in place of its references."""

import math

import torch
from torch import Tensor
from torch.distributions import Dirichlet

from rewardtune.trainer.data.dataset import DatasetSplit
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.models.hint import flatten
from rewardtune.trainer.models.laterals import frontal_alone
from rewardtune.trainer.reader.reader import Reader

# In a reward's spreads: only reports that are nearly as good as the best are taught.
_TEMPERATURE = 0.012
# A regression's predictions shrink towards the mean, and a model's likeliest report shrinks again.
_EMPHASIS = 1.5
# The seven metrics' weights sum to 1. Some studies also get a weight for each extra reward.
_EVENNESS = 2.0
_EXTRA_SHARE, _MOST_EXTRA = 0.4, 1.0
# A kernel grows with their square.
_MOST_REFITTED, _STUDIES_AT_ONCE = 4096, 64


def model_inputs(train: DatasetSplit, teacher: Reader | None, studies: Tensor) -> list[Tensor]:
    """Features, and for a taught model the hints that have not seen these studies' reports."""
    features = train.features(studies)
    return (
        [features, teacher.training_hints[studies].to(features.device)] if teacher else [features]
    )


def frontal_projection(reader: Reader, train: DatasetSplit) -> Tensor:
    """[D, H]: the reader's regression, done again for studies whose lateral is zeros.

    Its targets are not kept, but its normal equations give them back: the new projection is the
    old one, plus a ridge regression of what that loses without the lateral.
    """
    chosen = torch.randperm(len(train), generator=torch.Generator().manual_seed(0))
    # A vector of length 1 that has lost half of its values is scaled up by about this.
    kept = math.sqrt(2) * reader.projection
    frontals, lost = [], []
    for studies in chosen[:_MOST_REFITTED].split(_STUDIES_AT_ONCE):
        features = train.features(studies).cpu()
        frontals.append(flatten(frontal_alone(features)))
        lost.append(reader.hints(features) - frontals[-1] @ kept)
    inputs = torch.cat(frontals)
    kernel = inputs @ inputs.T + reader.ridge * torch.eye(len(inputs))
    dual: Tensor = torch.linalg.solve(kernel, torch.cat(lost))
    return kept + inputs.T @ dual


def taught_reports(reader: Reader, studies: Tensor, allowed: Tensor) -> list[str]:
    """For each training study, one of the `allowed` [P] reports that suits its image."""
    merits = teaching_merits(reader, studies).masked_fill(~allowed, -math.inf)
    chances = (merits / _TEMPERATURE).softmax(1)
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
