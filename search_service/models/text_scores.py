"""Scoring text, for a side process: the server itself never loads numba."""

from collections.abc import Iterator
from contextlib import contextmanager

from rewardtune.search_service.schemas.assets import TextScores
from rewardtune.search_service.schemas.model_requests import PairedScoreRequest, ScoreRequest
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.evaluation.given_texts import compare_given_texts, score_given_texts
from rewardtune.trainer.results import PairedTest


def score_pairs(request: ScoreRequest) -> TextScores:
    with _sides_of(request) as sides:
        return TextScores(**vars(score_given_texts(*sides, request.tokenise, request.punctuation)))


def compare_pairs(request: PairedScoreRequest) -> PairedTest:
    with _sides_of(request) as sides:
        return compare_given_texts(*sides, request.against, request.tokenise, request.punctuation)


@contextmanager
def _sides_of(request: ScoreRequest) -> Iterator[tuple[list[list[str]], list[str]]]:
    """What is then refused is put down to the field."""
    try:
        yield (
            [pair.references for pair in request.pairs],
            [pair.candidate for pair in request.pairs],
        )
    except InputError as error:
        raise InputError(f"pairs: {error}") from None
