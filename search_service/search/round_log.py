"""A search's rounds, on their way to the store."""

from collections.abc import Sequence

from sqlalchemy import Connection

from rewardtune.search_service.schemas.searches import Candidate, SearchRound
from rewardtune.search_service.store import history
from rewardtune.search_service.strategies.base import Round
from rewardtune.search_service.strategies.values import Params, Weights


class RoundLog:
    """Rounds wait here until `save`, so that a replay is one transaction, not one for each."""

    def __init__(self, db: Connection, search_id: str) -> None:
        history.clear_rounds(db, search_id)
        self.present: SearchRound | None = None
        self.unsaved: dict[int, SearchRound] = {}
        self._search_id = search_id

    def open(self, asked: Round, candidates: Sequence[Candidate]) -> None:
        number = self.present.number + 1 if self.present else 1
        self.present = self.unsaved[number] = SearchRound(
            number=number, stage=asked.stage, purpose=asked.purpose, candidates=list(candidates)
        )

    def decide(self, text: str, weights: Weights, params: Params) -> None:
        present = self.present
        assert present is not None
        present.decision, present.chosen, present.chosen_params = text, weights, params
        self.unsaved[present.number] = present

    def save(self, db: Connection) -> None:
        history.save_rounds(db, self._search_id, self.unsaved.values())
        self.unsaved = {}
