"""A typed client for the REST routes. The commands are built on it."""

import csv
import io
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeVar
from urllib.parse import quote

from pydantic import TypeAdapter

from rewardtune.api.caller import ApiError, Caller
from rewardtune.search_service.processes.log_file import SHOWN_BYTES, Log
from rewardtune.search_service.schemas.analysis import Comparison, Estimate
from rewardtune.search_service.schemas.assets import (
    Base,
    Dataset,
    DatasetRequest,
    LeftOutStudy,
    Resources,
    TextScores,
)
from rewardtune.search_service.schemas.choices import Choices
from rewardtune.search_service.schemas.external import Asked, TellRequest
from rewardtune.search_service.schemas.folders import Folder
from rewardtune.search_service.schemas.model_requests import (
    EvaluateRequest,
    PairedScoreRequest,
    ScoreRequest,
)
from rewardtune.search_service.schemas.models import GeneratedReport, ModelEvaluation
from rewardtune.search_service.schemas.previews import (
    Points,
    PointsRequest,
    Preview,
    PreviewRequest,
    PreviewStatus,
)
from rewardtune.search_service.schemas.requests import (
    BaseRequest,
    Budget,
    SearchRequest,
    TrainRequest,
)
from rewardtune.search_service.schemas.runners import RegisteredRunner
from rewardtune.search_service.schemas.searches import ACTIVE, Search, SearchRound, Trial
from rewardtune.search_service.schemas.upkeep import Deletion, Garbage, GarbageRequest, WorkKind
from rewardtune.trainer.results import PairedTest

__all__ = ["ApiError", "Client", "WorkT"]

WorkT = TypeVar("WorkT", Search, Dataset, Base)

_LIST_OF = {"search": "searches", "base": "bases", "dataset": "datasets"}
_MODEL_OF: dict[str, type[Search | Base | Dataset]] = {
    "search": Search,
    "base": Base,
    "dataset": Dataset,
}
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 0.5


class Client(Caller):
    def add_dataset(self, request: DatasetRequest, key: str | None = None) -> Dataset:
        return self._post(Dataset, "/datasets", request, key)

    def data_folder(self, path: str = "", containing: str = "") -> Folder:
        """What one of the server's data folders holds. Without a path, those folders."""
        return self._get(Folder, "/data-folders", path=path, containing=containing)

    def dataset(self, name: str) -> Dataset:
        return self._get(Dataset, _route("datasets", name))

    def datasets(self, text: str = "", status: str | None = None) -> list[Dataset]:
        return list(self._all(Dataset, "/datasets", text=text, status=status))

    def cancel_dataset(self, name: str) -> Dataset:
        return self._post(Dataset, _route("datasets", name, "cancel"))

    def resume_dataset(self, name: str) -> Dataset:
        return self._post(Dataset, _route("datasets", name, "resume"))

    def left_out(self, name: str) -> Iterator[LeftOutStudy]:
        return self._all(LeftOutStudy, _route("datasets", name, "left-out"))

    def preview_status(self, dataset: str) -> PreviewStatus:
        return self._get(PreviewStatus, _route("datasets", dataset, "preview"))

    def preview(self, dataset: str, request: PreviewRequest) -> Preview:
        """Predictions for a whole space. A dataset's first preview also makes its table."""
        return self._post(Preview, _route("datasets", dataset, "preview"), request, timeout=None)

    def preview_at(self, dataset: str, request: PointsRequest) -> Points:
        route = _route("datasets", dataset, "preview", "points")
        return self._post(Points, route, request, timeout=None)

    def pretrain(self, request: BaseRequest, key: str | None = None) -> Base:
        return self._post(Base, "/bases", request, key)

    def base(self, name: str) -> Base:
        return self._get(Base, _route("bases", name))

    def bases(self, text: str = "", status: str | None = None) -> list[Base]:
        return list(self._all(Base, "/bases", text=text, status=status))

    def cancel_base(self, name: str) -> Base:
        return self._post(Base, _route("bases", name, "cancel"))

    def resume_base(self, name: str) -> Base:
        return self._post(Base, _route("bases", name, "resume"))

    def estimate(self, request: SearchRequest) -> Estimate:
        return self._post(Estimate, "/searches/estimate", _from_here(request))

    def launch(self, request: SearchRequest, key: str | None = None) -> Search:
        """Sent again with the same `key`, as after a lost reply, it starts no second search."""
        return self._post(Search, "/searches", _from_here(request), key)

    def search(self, search_id: str) -> Search:
        return self._get(Search, _route("searches", search_id))

    def searches(self, text: str = "", status: str | None = None) -> Iterator[Search]:
        return self._all(Search, "/searches", text=text, status=status)

    def trials(self, search_id: str) -> Iterator[Trial]:
        return self._all(Trial, _route("searches", search_id, "trials"))

    def trial_log(self, search_id: str, trial: int, last_bytes: int = SHOWN_BYTES) -> Log:
        """The end of what a trainer of your own has printed so far."""
        route = _route("searches", search_id, "trials", str(trial), "log")
        return self._get(Log, route, last_bytes=str(last_bytes))

    def rounds(self, search_id: str) -> Iterator[SearchRound]:
        return self._all(SearchRound, _route("searches", search_id, "rounds"))

    def cancel(self, search_id: str) -> Search:
        return self._post(Search, _route("searches", search_id, "cancel"))

    def resume(self, search_id: str) -> Search:
        return self._post(Search, _route("searches", search_id, "resume"))

    def retry(self, search_id: str) -> Search:
        return self._post(Search, _route("searches", search_id, "retry"))

    def extend(self, search_id: str, budget: Budget) -> Search:
        return self._post(Search, _route("searches", search_id, "extend"), budget)

    def estimate_extension(self, search_id: str, budget: Budget) -> Estimate:
        return self._post(Estimate, _route("searches", search_id, "extend", "estimate"), budget)

    def ask(self, search_id: str, count: int = 1, again: bool = False) -> list[Asked]:
        """Trials of an external search, for you to run. Empty when nothing is wanted."""
        body = {"count": count, "again": again}
        reply = self._send("POST", _route("searches", search_id, "ask"), json=body, timeout=None)
        return list(map(Asked.model_validate, reply.json()))

    def tell(self, search_id: str, trial: int, request: TellRequest) -> Search:
        return self._post(
            Search, _route("searches", search_id, "trials", str(trial), "tell"), request
        )

    def compare(self, search_ids: Sequence[str]) -> Comparison:
        csv.writer(row := io.StringIO(), lineterminator="").writerow(search_ids)
        return self._get(Comparison, "/comparison", ids=row.getvalue())

    def export(self, search_id: str, file_format: Literal["json", "csv"]) -> bytes:
        route = _route("searches", search_id, "export")
        return self._send("GET", route, params={"format": file_format}).content

    def report(self, search_id: str) -> bytes:
        """A zip archive of the folder that `rewardtune report` writes."""
        return self._send("GET", _route("searches", search_id, "report"), timeout=None).content

    def train(self, request: TrainRequest, key: str | None = None) -> Search:
        return self._post(Search, "/train", request, key)

    def choices(self) -> Choices:
        return self._get(Choices, "/choices")

    def runners(self) -> list[RegisteredRunner]:
        return list(self._all(RegisteredRunner, "/runners"))

    def evaluate(self, request: EvaluateRequest) -> ModelEvaluation:
        """Returns when the split is scored, which takes as long as writing its reports."""
        return self._post(ModelEvaluation, "/evaluate", request, timeout=None)

    def generate(self, model: str, frontal: Path, lateral: Path | None = None) -> GeneratedReport:
        views = {"frontal": frontal, "lateral": lateral}
        files = {view: (path.name, path.read_bytes()) for view, path in views.items() if path}
        # The first call may have to download the backbone.
        return self._post(
            GeneratedReport, "/generate", data={"model": model}, files=files, timeout=None
        )

    def export_model(self, model: str) -> bytes:
        """A zip archive of the folder that `rewardtune.Generator.load` reads."""
        return self._send("GET", "/export", params={"model": model}).content

    def score(self, request: ScoreRequest) -> TextScores:
        return self._post(TextScores, "/score", request, timeout=None)

    def score_paired(self, request: PairedScoreRequest) -> PairedTest:
        body = request.model_dump(mode="json", exclude_unset=True)
        reply = self._send("POST", "/score/paired", json=body, timeout=None)
        return TypeAdapter(PairedTest).validate_json(reply.content)

    def label(self, reports: Sequence[str]) -> list[dict[str, str | None]]:
        """Each report's 14 observations."""
        return list(self._send("POST", "/label", json={"reports": list(reports)}).json())

    def resources(self) -> Resources:
        return self._get(Resources, "/resources")

    def rename(self, kind: WorkKind, name: str, new_name: str) -> Search | Base | Dataset:
        route = _route(_LIST_OF[kind], name, "rename")
        reply = self._send("POST", route, json={"name": new_name})
        return _MODEL_OF[kind].model_validate_json(reply.content)

    def foresee_deletion(self, kind: WorkKind, name: str) -> Deletion:
        return self._get(Deletion, _route(_LIST_OF[kind], name, "deletion"))

    def delete(self, kind: WorkKind, name: str, checkpoints: bool = False) -> Deletion:
        """It does not ask. With `checkpoints`, those that only this search has go too."""
        params = {"checkpoints": True} if checkpoints else None
        reply = self._send("DELETE", _route(_LIST_OF[kind], name), params=params)
        return Deletion.model_validate_json(reply.content)

    def garbage(self) -> Garbage:
        return self._get(Garbage, "/garbage")

    def collect_garbage(self, request: GarbageRequest) -> Garbage:
        return self._post(Garbage, "/garbage/collect", request)

    def backup(self) -> Iterator[bytes]:
        """The home folder as a tar archive, piece by piece."""
        with self._exchange("GET", "/backup", timeout=None) as response:
            yield from response.iter_bytes()

    def wait(self, work: WorkT, on_poll: Callable[[WorkT], object] | None = None) -> WorkT:
        """Poll until the work has ended, whether finished, failed or cancelled."""
        if isinstance(work, Search):
            route = _route("searches", work.id)
        else:
            route = _route("datasets" if isinstance(work, Dataset) else "bases", work.name)
        pause = _FIRST_PAUSE
        while work.status in ACTIVE:
            if on_poll:
                on_poll(work)
            time.sleep(pause)
            pause = min(pause * 1.1, _LONGEST_PAUSE)
            work = self._get(type(work), route)
        return work


def _from_here(request: SearchRequest) -> SearchRequest:
    """A command means what it would in the caller's shell, whichever process runs it."""
    if request.command is None:
        return request
    folder = Path(request.command_folder or ".").expanduser().absolute()
    path = request.command_path or os.environ.get("PATH")
    return request.model_copy(update={"command_folder": str(folder), "command_path": path})


def _route(*parts: str) -> str:
    return "".join(f"/{quote(part, safe='')}" for part in parts)
