"""Each feature as a command beside a server, as a route, in the client, and as a view."""

import itertools
import os
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from unittest import mock

import httpx
from ray import tune

from benchmarks import made_up
from benchmarks.timing import command, duration
from benchmarks.views import CHART, View
from rewardtune import Client, GuidedSearcher, SearchRequest
from rewardtune.api.owner_socket import address_of
from rewardtune.search_service.schemas.external import TellRequest
from rewardtune.search_service.schemas.model_requests import (
    EvaluateRequest,
    PairedScoreRequest,
    ScoreRequest,
)
from rewardtune.search_service.schemas.previews import PointsRequest, PreviewRequest
from rewardtune.search_service.schemas.requests import Budget
from rewardtune.search_service.schemas.searches import Search
from rewardtune.trainer.metrics.names import METRICS
from tests.support.server import Server
from tests.support.tables import write_csv

RANGES = {"a": "0..2", "b": "0..2"}
RANGE_OPTIONS = [f"--weight={name}={span}" for name, span in RANGES.items()]
SCRIPT = 'seq "$3"; echo "{\\"score\\": $1, \\"other\\": $2}" > "$REWARDTUNE_RESULT"'


@dataclass(frozen=True)
class Feature:
    name: str
    command: Sequence[object]
    call: Callable[[], object]
    """The same work by the client. Of its requests, the slowest is timed as the route."""
    view: tuple[str, str] | None = None
    """An address, and an element that the whole view has."""


class _Stopwatch(httpx.HTTPTransport):
    slowest = 0.0

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        began = time.perf_counter()
        (response := super().handle_request(request)).read()
        self.slowest = max(self.slowest, time.perf_counter() - began)
        return response


class Features:
    """At `scale` 10, each input is ten times as large as at 1."""

    def __init__(self, server: Server, trained: str, large: str, scale: int) -> None:
        self._server, self._trained, self._large, self._scale = server, trained, large, scale
        self._folder, self._draw = server.home.parent, random.Random(0)

    def timings(self, view: View) -> Iterator[tuple[str, str]]:
        with address_of(self._server.home / "server.sock") as address:
            stopwatch = _Stopwatch(uds=address, verify=False)
            self._client = Client(self._server.url, self._server.token, stopwatch)
            groups = self._previews, self._external, self._own_script, self._texts, self._stored
            for feature in itertools.chain.from_iterable(group() for group in groups):
                seconds = {"command": command(self._server.home, *feature.command).seconds}
                stopwatch.slowest, began = 0, time.perf_counter()
                feature.call()
                seconds |= {"route": stopwatch.slowest, "client": time.perf_counter() - began}
                if feature.view:
                    seconds["view"] = view(*feature.view).seconds
                yield feature.name, ", ".join(f"{way} {duration(s)}" for way, s in seconds.items())
        yield "A trial of `GuidedSearcher`", duration(self._tune_searcher(5 * self._scale))

    def _previews(self) -> Iterator[Feature]:
        client, (values, weights) = self._client, made_up.GRIDS[self._scale]
        metrics = list(METRICS[:weights])
        client.preview("phantoms", PreviewRequest(max_weight=1))  # `scale.py` times the first.
        yield Feature(
            "`preview`",
            ["preview", "phantoms", "--metrics", ",".join(metrics), "--max-weight", values],
            lambda: client.preview("phantoms", PreviewRequest(metrics=metrics, max_weight=values)),
            ("/preview/phantoms", CHART),
        )
        points = self._rows(500, "bleu4", "cider")
        yield Feature(
            "`preview --at`",
            ["preview", "phantoms", "--at", write_csv(self._folder / "at.csv", points), "--json"],
            lambda: client.preview_at("phantoms", PointsRequest(points=points)),
        )

    def _external(self) -> Iterator[Feature]:
        client, runs = self._client, self._rows(100, "a", "b", "score")
        guided = {"external": True, "strategy": "guided", "weight": RANGES, "max_trials": 1000}
        history = "--history", write_csv(self._folder / "history.csv", runs)
        yield Feature(
            "`search --external --history`",
            ["search", "--external", "--strategy", "guided", *RANGE_OPTIONS, *history],
            lambda: client.launch(SearchRequest(**guided, history=runs)),
        )
        search = client.launch(SearchRequest(**guided)).id
        *told, one, other = client.ask(search, 5 * self._scale + 2)
        for asked in told:
            client.tell(search, asked.trial, TellRequest(metrics={"score": self._draw.random()}))
        yield Feature(
            "`tell`",
            ["tell", search, one.trial, "score=0.5"],
            lambda: client.tell(search, other.trial, TellRequest(metrics={"score": 0.5})),
            (f"/searches/{search}", CHART),
        )
        yield Feature("`ask`", ["ask", search], lambda: client.ask(search))

    def _own_script(self) -> Iterator[Feature]:
        client, trials = self._client, 2 * self._scale
        (script := self._folder / "train.sh").write_text(SCRIPT)
        line = f"sh {script} {{a}} {{b}} {50_000 * self._scale}"
        fields = {"command": line, "strategy": "guided", "max_trials": trials, "name": "script"}
        options = [f"--{name.replace('_', '-')}={value}" for name, value in fields.items()]
        fields |= {"version": "2", "name": None, "command_folder": str(self._folder)}
        yield Feature(
            "`search --command`, real ranges and a limit",
            ["search", *options, "--version=1", *RANGE_OPTIONS, "--require=other>=1"],
            lambda: self._search(**fields, weight=RANGES, require=["other>=1"]),
        )
        search = client.search("script").id
        yield Feature(
            "`log`",
            ["log", search, 1],
            lambda: client.trial_log(search, 1),
            (f"/searches/{search}/trials/1", ".log"),
        )

    def _texts(self) -> Iterator[Feature]:
        client, texts = self._client, made_up.reports(600 * self._scale, 40, 800)
        sides, files = [texts[side::3] for side in range(3)], []
        for number, side in enumerate(sides):
            files.append(self._folder / f"reports-{number}.txt")
            files[-1].write_text("\n".join(side))
        pairs = [{"reference": a, "candidate": b} for a, b in zip(*sides[:2], strict=True)]
        yield Feature(
            "`score` of two files",
            ["score", *files[:2]],
            lambda: client.score(ScoreRequest(pairs=pairs)),
        )
        yield Feature(
            "`score --against`",
            ["score", *files[:2], "--against", files[2]],
            lambda: client.score_paired(PairedScoreRequest(pairs=pairs, against=sides[2])),
        )
        yield Feature(
            "`evaluate --against`",
            ["evaluate", self._trained, "--against", "phantoms"],
            lambda: client.evaluate(EvaluateRequest(model=self._trained, against="phantoms")),
        )

    def _stored(self) -> Iterator[Feature]:
        client, large = self._client, self._large
        rows = [
            {"bleu4": 1 + row % 20, "cider": 1 + row // 20} | metrics
            for row, metrics in enumerate(self._rows(200, "score", "other"))
        ]
        front = {"strategy": "grid", "max_trials": len(rows), "front": ["score", "other"]}
        traded = self._search(table=rows, **front).id
        table = "--table", write_csv(self._folder / "front.csv", rows), "--strategy=grid"
        yield Feature(
            "`search --front`, memoised",
            ["search", *table, "--max-trials", len(rows), "--front=score,other", "--name=front"],
            lambda: self._search(table=rows, **front),
            (f"/searches/{traded}", CHART),
        )
        yield Feature(
            "`report`", ["report", traded, self._folder / "report"], lambda: client.report(traded)
        )
        yield Feature(
            "`extend --dry-run`",
            ["extend", self._trained, "--confirm=3", "--dry-run"],
            lambda: client.estimate_extension(self._trained, Budget(confirm=3)),
        )
        yield Feature(
            "`rename`",
            ["rename", "search", large, "large"],
            lambda: client.rename("search", large, "the large one"),
        )
        yield Feature(
            "`delete`",
            ["delete", "search", "front", "--yes"],
            lambda: client.delete("search", traded),
        )

    def _tune_searcher(self, trials: int) -> float:
        """Asked and told as Tune does, without Tune's own time."""
        space = {name: tune.uniform(0, 2) for name in RANGES}
        with mock.patch.dict(os.environ, REWARDTUNE_HOME=str(self._server.home)):
            searcher = GuidedSearcher(space, "score", "max", max_trials=trials)
            began = time.perf_counter()
            for trial in map(str, range(trials)):
                config = searcher.suggest(trial)
                searcher.on_trial_complete(trial, {"score": -abs(config["a"] - config["b"] - 1)})
        return (time.perf_counter() - began) / trials

    def _search(self, **fields: object) -> Search:
        search = self._client.wait(self._client.launch(SearchRequest(**fields)))
        assert search.status == "finished", search.error
        return search

    def _rows(self, count: int, *columns: str) -> list[dict[str, float]]:
        return [
            {name: round(self._draw.uniform(0.1, 2), 4) for name in columns}
            for _ in range(count * self._scale)
        ]
