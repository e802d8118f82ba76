"""Scoring text for the server, in another process: the server itself never loads numba."""

import threading
from functools import partial

from search_service.home import Home
from search_service.schemas.assets import TextScores
from search_service.schemas.requests import ScoreRequest
from search_service.side_process import call_apart
from trainer.errors import InputError

# Each process holds numba and METEOR's tables, so a burst of requests waits its turn.
_TURNS = threading.Semaphore(2)


def score_pairs(home: Home, request: ScoreRequest) -> TextScores:
    with _TURNS:
        return call_apart(partial(_score, request), home.log("score"))


def _score(request: ScoreRequest) -> TextScores:
    from trainer.metrics.text import score_texts

    pairs = request.pairs
    try:
        scores = score_texts([p.reference for p in pairs], [p.candidate for p in pairs])
    except InputError as error:
        raise InputError(f"pairs: {error}") from None
    return TextScores(**vars(scores))
