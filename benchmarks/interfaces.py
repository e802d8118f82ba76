"""Commands, routes and dashboard views, as the stored trials and the grid grow tenfold."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks import made_up
from benchmarks.phantom_server import phantom_server
from benchmarks.table_text import Row, side_by_side
from benchmarks.timing import Timing, command, median, peak_megabytes
from rewardtune.search_service.home import Home
from rewardtune.search_service.store.database import Database
from tests.dashboard.tab import sign_in
from tests.support.server import Server
from tests.support.tables import write_csv

Timings = Iterator[tuple[str, Timing]]

# Stored trials, half of them in one search; and a table's values and weights.
SIZES = {"Usual": (10_000, (6, 5)), "10x": (100_000, (5, 7))}
REPEATS = 3
TRAINING = {"base": "phantoms", "metrics": ["bleu4", "cider"], "max_weight": 2}


def store_sizes(work: Path) -> list[Row]:
    with phantom_server(work) as first:
        trained = first.search(**TRAINING)["id"]
        servers = {}
        for name in SIZES:
            (work / name).mkdir()
            servers[name] = Server.from_backup_of(first, work / name)
    return side_by_side({name: _everything(servers[name], trained, *SIZES[name]) for name in SIZES})


def _everything(server: Server, trained: str, trials: int, table: tuple[int, int]) -> Timings:
    home = Home(server.home)
    with closing(Database(home.database)) as database:
        large, _, _ = made_up.store_trials(home, database, trials)
    yield from _reading(server.home, trained, large)
    server.start()
    try:
        yield from _searching(server, trained, table)
        yield from _routes(server, trained, large)
        yield from _views(server, trained, large)
    finally:
        server.stop()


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
        yield name, _repeated(partial(command, home, *arguments))
    yield "`backup`", command(home, "backup", home.with_name("backup.tar"))


def _searching(server: Server, trained: str, size: tuple[int, int]) -> Timings:
    on_server = partial(command, server.home)
    again = "search", "phantoms", "--metrics", "bleu4,cider", "--max-weight", 2
    server.wait_for_ray()
    yield "Server: `search`, memoised, the first", on_server(*again)
    yield "Server: `search`, memoised", _repeated(partial(on_server, *again))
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
        search = trained if path.endswith(("reports", "rounds")) else large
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


def _views(server: Server, trained: str, large: str) -> Timings:
    """From a new tab until the view has its content and its charts. Memory is the page's heap."""
    chart = "svg-chart .series"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tabs = browser.new_context()
        sign_in(tabs.new_page(), server)

        def view(address: str, content: str) -> Timing:
            with closing(tabs.new_page()) as page:
                began = time.perf_counter()
                page.goto(f"{server.url}/#{address}")
                page.wait_for_function("content => document.querySelector(content)", arg=content)
                seconds = time.perf_counter() - began
                return Timing(seconds, page.evaluate("performance.memory.usedJSHeapSize") / 1e6)

        for name, address, content in (
            ("searches", "/", ".searches tbody tr"),
            ("launch form", "/new", "main form"),
            ("an ordinary search", f"/searches/{trained}", chart),
            ("the large search", f"/searches/{large}", chart),
            ("a trial", f"/searches/{trained}/trials/1", chart),
            ("comparison", f"/compare?ids={trained},{large}", chart),
            ("upload", "/generate", "input[type=file]"),
        ):
            yield f"View: {name}", _repeated(partial(view, address, content))
