"""Commands, routes and dashboard views, as the stored trials and the grid grow tenfold."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

from benchmarks import made_up
from benchmarks.features import Features
from benchmarks.phantom_server import phantom_server
from benchmarks.table_text import Row, side_by_side
from benchmarks.timing import Timing, command, duration, median, peak_megabytes
from benchmarks.views import CHART, View, browsing
from rewardtune.search_service.home import Home
from rewardtune.search_service.store.database import Database
from rewardtune.search_service.tracking.progress import read_progress
from tests.support.server import Server
from tests.support.tables import write_csv

Timings = Iterator[tuple[str, Timing | str]]

SCALES = {"Usual": 1, "10x": 10}
STORED_TRIALS = 10_000  # Half of them are in one search.
REPEATS = 3
TRAINING = {"base": "phantoms", "metrics": ["bleu4", "cider"], "max_weight": 2}
SEARCH = "search", "phantoms", "--metrics", "bleu4,cider", "--max-weight", 2
# For the docs. The rest are only printed.
DECISIVE = (
    "`show`",
    "A search's start without a server",
    "Server: `search`, memoised",
    "Server: `search --table`, grid",
    "Server: `search --table`, grid, memoised",
    "View: an ordinary search",
    "View: the large search",
)


def store_sizes(work: Path) -> list[Row]:
    with phantom_server(work) as first:
        trained = first.search(**TRAINING)["id"]
        servers = {}
        for name in SCALES:
            (work / name).mkdir()
            servers[name] = Server.from_backup_of(first, work / name)
    columns = {name: _everything(servers[name], trained, SCALES[name]) for name in SCALES}
    return [row for row in side_by_side(columns) if row[""] in DECISIVE]


def _everything(server: Server, trained: str, scale: int) -> Timings:
    home = Home(server.home)
    with closing(Database(home.database)) as database:
        large, _, _ = made_up.store_trials(home, database, scale * STORED_TRIALS)
    yield from _reading(server.home, trained, large)
    yield from _start_and_end(server)
    with server:
        yield from _searching(server, trained, made_up.GRIDS[scale])
        yield from _routes(server, trained, large)
        with browsing(server) as view:
            yield from _views(view, trained, large)
            yield from Features(server, trained, large, scale).timings(view)


def _repeated(measure: Callable[[], Timing]) -> Timing:
    return median([measure() for _ in range(REPEATS)])


def _reading(home: Path, trained: str, large: str) -> Timings:
    """Without a server, which is the slower way."""
    for name, arguments in {
        "`--help`": ["--help"],
        "`token`": ["token"],
        "`list`": ["list"],
        "`show`": ["show", large],
        "`trials`, an ordinary search": ["trials", trained],
        "`trials`, the large search": ["trials", large],
        "`compare` with the large search": ["compare", trained, large],
        "`search --dry-run`": ["search", "phantoms", "--dry-run"],
        "`data left-out`": ["data", "left-out", "phantoms"],
        "`gc --dry-run`": ["gc", "--dry-run"],
    }.items():
        yield name, command(home, *arguments)
    yield "`backup`", command(home, "backup", home.with_name("backup.tar"))


def _start_and_end(stopped: Server) -> Timings:
    """From the command to the end of its first training step, and from its answer to its exit."""
    scratch, began = Home(stopped.home).scratch, time.time()
    with ThreadPoolExecutor(1) as thread:
        search = thread.submit(command, stopped.home, *SEARCH, "--seed=1", "--max-trials=2")
        while not search.done():
            activities = filter(None, map(read_progress, scratch.glob("[!.]*.json")))
            if any(activity.stage == "training" for activity in activities):
                break
            time.sleep(0.02)
        start = time.time() - began
        search.result()
    answered = datetime.fromisoformat(stopped.events(event="search finished")[-1]["time"])
    end = time.time() - answered.timestamp()
    yield "A search's start without a server", duration(start)
    yield "A search's end without a server", duration(end)


def _searching(server: Server, trained: str, size: tuple[int, int]) -> Timings:
    on_server = partial(command, server.home)
    server.wait_for_ray()
    yield "Server: `search`, memoised, the first", on_server(*SEARCH)
    yield "Server: `search`, memoised", _repeated(partial(on_server, *SEARCH))
    yield "Server: `show`", _repeated(partial(on_server, "show", trained))
    table = write_csv(server.home.with_name("table.csv"), made_up.score_table(*size))
    search = partial(on_server, "search", "--table", table, "--strategy")
    for strategy in ("greedy", "guided"):
        yield f"Server: `search --table`, {strategy}", search(strategy)
    for name in ("grid", "grid, memoised"):
        yield f"Server: `search --table`, {name}", search("grid", "--max-trials", 10**6)


def _routes(server: Server, trained: str, large: str) -> Timings:
    def request(method: str, route: str, **options: object) -> Timing:
        Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # Resets its peak.
        began = time.perf_counter()
        server.http.request(method, route, **options).raise_for_status()
        return Timing(time.perf_counter() - began, peak_megabytes(server.process.pid))

    study = server.get(f"/searches/{trained}/trials/1/reports")[0]["study"]
    queries = {"ids": f"{trained},{large}", "model": trained, "study": study, "sort": "-score"}
    paths = server.http.get(f"{server.url}/openapi.json").json()["paths"]
    for path in (path.removeprefix("/api/v1") for path in paths if "get" in paths[path]):
        if path.endswith("{name}/deletion"):
            continue  # They are in use, so it would be refused.
        search = trained if path.endswith(("reports", "rounds", "log", "report")) else large
        route = path.format(search_id=search, number=1, name="phantoms")
        fields = {each["name"] for each in paths[f"/api/v1{path}"]["get"].get("parameters", [])}
        known = {name: queries[name] for name in fields & queries.keys()}
        yield f"`GET {path}`", _repeated(partial(request, "GET", route, params=known))

    text = made_up.reports(1000, 40, 800)
    pairs = [{"reference": a, "candidate": b} for a, b in zip(text, reversed(text), strict=True)]
    image = server.http.get("/datasets/phantoms/image", params={"study": study}).content
    for name, options in {
        "/searches/estimate": {"json": TRAINING},
        "/evaluate": {"json": {"model": trained}},
        "/generate": {"data": {"model": trained}, "files": {"frontal": image}},
        "/score": {"json": {"pairs": pairs}},
        "/label": {"json": {"reports": text}},
        "/searches": {"json": TRAINING},
    }.items():
        yield f"`POST {name}`", _repeated(partial(request, "POST", name, **options))


def _views(view: View, trained: str, large: str) -> Timings:
    for name, address, content in (
        ("searches", "/", ".searches tbody tr"),
        ("launch form", "/new", "main form"),
        ("an ordinary search", f"/searches/{trained}", CHART),
        ("the large search", f"/searches/{large}", CHART),
        ("a trial", f"/searches/{trained}/trials/1", CHART),
        ("comparison", f"/compare?ids={trained},{large}", CHART),
        ("upload", "/generate", "input[type=file]"),
    ):
        yield f"View: {name}", _repeated(partial(view, address, content))
