"""Scoring text, for a side process: the server itself never loads numba."""

from rewardtune.search_service.schemas.assets import TextScores
from rewardtune.search_service.schemas.requests import ScoreRequest
from rewardtune.trainer.errors import InputError


def score_pairs(request: ScoreRequest) -> TextScores:
    from rewardtune.trainer.metrics.text import score_texts

    pairs = request.pairs
    try:
        scores = score_texts([p.reference for p in pairs], [p.candidate for p in pairs])
    except InputError as error:
        raise InputError(f"pairs: {error}") from None
    return TextScores(**vars(scores))
