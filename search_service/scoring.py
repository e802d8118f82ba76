"""Scoring text for the server, in another process: the server itself never loads numba."""

import json
import subprocess
import sys

from search_service.schemas.assets import TextScores
from search_service.schemas.requests import ScoreRequest
from trainer.errors import InputError


def score_pairs(request: ScoreRequest) -> TextScores:
    scorer = [sys.executable, "-P", "-m", __name__]
    done = subprocess.run(
        scorer, input=request.model_dump_json().encode(), stdout=subprocess.PIPE, check=True
    )
    reply = json.loads(done.stdout)
    if "refusal" in reply:
        raise InputError(f"pairs: {reply['refusal']}")
    return TextScores(**reply)


def _main() -> None:
    from trainer.metrics.text import score_texts

    pairs = ScoreRequest.model_validate_json(sys.stdin.buffer.read()).pairs
    try:
        reply = vars(score_texts([p.reference for p in pairs], [p.candidate for p in pairs]))
    except InputError as error:
        reply = {"refusal": str(error)}
    json.dump(reply, sys.stdout)


if __name__ == "__main__":
    _main()
