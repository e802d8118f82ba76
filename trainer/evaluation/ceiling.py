"""The second stage alone: how good the reports would be if the first stage made no mistake."""

from pathlib import Path

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.evaluation.measuring import measure_with_image_gain
from rewardtune.trainer.loading import load_with_dataset
from rewardtune.trainer.results import Evaluation, Split


def evaluate_true_concepts(dataset: Path, model: Path, split: Split) -> Evaluation:
    """BART's reports from the references' own concepts. No image is looked at."""
    checkpoint, data = load_with_dataset(model, dataset)
    if checkpoint.spec.settings.model != "progressive":
        raise InputError(f"the model in {model} is not progressive, so it has no concepts")
    studies = data.splits[split]
    return measure_with_image_gain(studies, data.tokens(studies.reports))
