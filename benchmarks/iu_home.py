"""IU X-Ray's datasets, bases and searches in a home folder, each made only if it is missing."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from rewardtune.api.cli.waiting import require_finished
from rewardtune.api.client import Client, WorkT
from rewardtune.search_service.schemas.assets import DatasetRequest
from rewardtune.search_service.schemas.requests import BaseRequest, SearchRequest, TrainRequest
from rewardtune.search_service.schemas.searches import Best, Search, Trial
from rewardtune.search_service.strategies.values import Weights

SOURCES: dict[str, tuple[str, Literal["keep", "strip"]]] = {
    "r2gen": ("annotation.json", "keep"),
    "xu": ("annotation_hremrg.json", "strip"),
}


@dataclass(frozen=True)
class Setup:
    title: str
    base: str
    dataset: str
    split: str
    preset: str = "small"
    recipe: dict[str, Any] = field(default_factory=dict)

    @property
    def is_taught(self) -> bool:
        return self.preset == "small"


BASES = (
    Setup("Taught base", "iu-xu", "iu-xu", "xu"),
    Setup("Untaught base", "iu-xu-untaught", "iu-xu", "xu", "plain", {"scale_advantages": False}),
    Setup("R2Gen's split", "iu-r2gen", "iu", "r2gen"),
)


@dataclass(frozen=True)
class IuHome:
    client: Client
    source: Path
    seeds: Sequence[int]

    def train(self, setup: Setup, weights: Weights, seed: int) -> Best:
        request = TrainRequest(**self._subject(setup), weights=weights, seed=seed)
        return self._finish(self.client.train(request)).best

    def searches(self, setup: Setup, name: str, **fields: Any) -> list[Search]:
        """One for each seed."""
        found = []
        for seed in self.seeds:
            request = SearchRequest(
                **self._subject(setup), **fields, name=f"{name}, seed {seed}", seed=seed
            )
            found.append(search := self._finish(self.client.launch(request)))
            print(setup.base, search.name, *search.notes, file=sys.stderr, flush=True)
        return found

    def confirmations(self, search: Search) -> list[Trial]:
        return [trial for trial in self.client.trials(search.id) if trial.stage == "confirmation"]

    def dataset(self, setup: Setup) -> str:
        client = self.client
        if not any(d.name == setup.dataset and d.status == "finished" for d in client.datasets()):
            file, punctuation = SOURCES[setup.split]
            request = DatasetRequest(
                name=setup.dataset, path=self.source / file, punctuation=punctuation
            )
            self._finish(client.add_dataset(request))
        return setup.dataset

    def _subject(self, setup: Setup) -> dict[str, Any]:
        client, dataset = self.client, self.dataset(setup)
        if not any(b.name == setup.base and b.status == "finished" for b in client.bases()):
            self._finish(
                client.pretrain(BaseRequest(name=setup.base, dataset=dataset, preset=setup.preset))
            )
        return {"base": setup.base, "recipe": setup.recipe}

    def _finish(self, work: WorkT) -> WorkT:
        return require_finished(self.client.wait(work))
