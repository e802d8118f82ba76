"""A search's rounds, with reasons for what their scores alone would make look wrong."""

from collections.abc import Iterator

from sqlalchemy import Connection

from rewardtune.search_service.schemas.searches import Candidate, NamedWeights, SearchRound
from rewardtune.search_service.store import history


def explained_rounds(
    db: Connection, search_id: str, offset: int, limit: int
) -> tuple[list[SearchRound], int]:
    """Explained as they are read, since a retry or a corrected result changes the reasons."""
    found, total = history.round_page(db, search_id, offset, limit)
    for each in found:
        each.remarks = list(dict.fromkeys([*_on_the_choice(each), *_on_repeats(each)]))
    return found, total


def _on_the_choice(search_round: SearchRound) -> Iterator[str]:
    wanted, candidates = (search_round.chosen, search_round.chosen_params), search_round.candidates
    chosen = next((each for each in candidates if (each.weights, each.params) == wanted), None)
    if chosen is None:
        return
    if chosen.score is None:
        yield "No score supports this choice."
        return
    higher: dict[str, dict[int, None]] = {}
    for each in candidates:
        if each.score is not None and each.score > chosen.score:
            higher.setdefault(_why_passed_over(each, chosen), {})[each.trial] = None
    for why, trials in higher.items():
        yield f"Trial{'s' * (len(trials) > 1)} {', '.join(map(str, trials))} scored higher, {why}."


def _why_passed_over(higher: Candidate, chosen: Candidate) -> str:
    if higher.unmet and not chosen.unmet:
        return "but broke a limit"
    if higher.collapsed and not chosen.collapsed:
        return "but collapsed"
    if higher.unmet:
        return "but until a trial meets the limits, nearness to them decides"
    return "but is the starting point: the best step from it is followed even if it scores lower"


def _on_repeats(search_round: SearchRound) -> Iterator[str]:
    for each in search_round.candidates:
        if each.same_as:
            yield (
                f"{_ratio(each.weights)} is the same ratio as {_ratio(each.same_as)}, so trial "
                f"{each.trial} stands for both."
            )


def _ratio(weights: NamedWeights) -> str:
    return ":".join(map(str, weights.values()))
