"""The retrieval baseline: each study gets the report that the dataset's reader expects most of."""

import torch

from rewardtune.trainer.data.dataset import DatasetSplit
from rewardtune.trainer.evaluation.measuring import Tokens
from rewardtune.trainer.metrics.names import METRICS
from rewardtune.trainer.reader.reader import Reader


def retrieve(reader: Reader, studies: DatasetSplit) -> Tokens:
    """[N, T], under equal weights of the seven metrics."""
    equal = torch.tensor([[name in METRICS for name in reader.rewards]]).float()
    hints = [reader.hints(studies.features(batch)) for batch in studies.inference_batches()]
    chosen = reader.merits(torch.cat(hints), equal).argmax(1)
    return studies.dataset.tokens([reader.pool[number] for number in chosen.tolist()])
