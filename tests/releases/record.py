"""Keeps what a release stores and prints, for the tests of every later commit.

Run it once, on the commit that is released:

    unshare --map-root-user --mount .venv/bin/python -m tests.releases.record VERSION

It works on a file system of its own at /srv, so that the stored paths are nobody's.
"""

import json
import lzma
import os
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

from rewardtune.trainer.importing.synthetic import draw_phantoms
from tests.support.own_trainers import HILL
from tests.support.server import Server, run, until
from tests.support.tables import peaked_table

LAB = Path("/srv/lab")
HOME = LAB / "home"
LARGEST_FILE = 500_000
_TINY_MODEL = {"width": 12, "epochs": 60, "learning_rate": 0.02, "precision": "fp32"}
_GRID = {"base": "tiny", "metrics": ["bleu4", "cider"], "max_weight": 2, "strategy": "grid"}


def record(target):
    subprocess.run(["mount", "-t", "tmpfs", "lab", LAB.parent], check=True)
    draw_phantoms(LAB / "phantoms", studies=80)
    (LAB / "hill.py").write_text(HILL)
    os.environ["PYTHONPATH"] = str(LAB)
    server = Server(HOME, cpus=1, checkpoint_seconds=0.1, runners='{"hill": "hill:train"}')
    try:
        _work(server.start())
    finally:
        server.stop(signal.SIGKILL)

    # Packed before any command has opened it, so the database is as the kill left it.
    target.mkdir()
    _pack(HOME, target / "home.tar.xz", without={"token", "logs", "scratch", "rewardtune.reserve"})
    for study in sorted((LAB / "phantoms" / "images").iterdir())[-4:]:
        shutil.copytree(study, LAB / "x-rays" / study.name)
    _pack(LAB / "x-rays", target / "x-rays.tar.xz")
    (target / "printed.json").write_text(json.dumps(_printed(), indent=1) + "\n")
    _pack(LAB / "exported", target / "exported.tar.xz")
    _refuse_what_is_private_or_large(target, server.token)


def _work(server):
    server.post("/datasets", name="phantoms", path=str(LAB / "phantoms"), preset="demo")
    assert server.wait_for("/datasets/phantoms")["error"] is None
    server.post("/bases", name="tiny", dataset="phantoms", recipe=_TINY_MODEL)
    assert server.wait_for("/bases/tiny")["error"] is None
    server.search(name="trained", **_GRID, recipe={"steps": 4})
    server.search(name="blended", **_GRID, recipe={"steps": 4}, blend=True, confirm=2, seed=1)
    server.search(name="table", table=peaked_table())
    server.search(name="own", runner="hill", strategy="grid", max_weight=2)
    search = server.post("/searches", name="interrupted", **_GRID, recipe={"steps": 100})
    until(lambda: server.get(f"/searches/{search['id']}")["cost"]["trained"])
    until(lambda: list(HOME.glob("models/*/resume.safetensors")))


def _printed():
    def command(*arguments):
        done = run(HOME, *arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    listing = command("list")
    ids = {search["name"]: search["id"] for search in listing["searches"]}
    trials = {name: command("trials", search_id)["trials"] for name, search_id in ids.items()}
    shown = {name: command("show", search_id) for name, search_id in ids.items()}
    best_blend = f"{ids['blended']}/{shown['blended']['best_blend']['trial']}"
    command("export", ids["trained"], LAB / "exported")

    server = Server(HOME, cpus=1).start()
    try:
        server.post(f"/searches/{ids['interrupted']}/cancel")
        routes = [f"/searches/{ids[name]}/rounds" for name in ids if name != "interrupted"]
        routes += [f"/searches/{ids['trained']}/trials/1{part}" for part in ("", "/reports")]
        answers = {route: server.get(route) for route in routes}
        reports = {
            model: {
                study.name: command("generate", model, *sorted(study.iterdir()))["report"]
                for study in sorted((LAB / "x-rays").iterdir())
            }
            for model in ("tiny", ids["trained"], ids["blended"], best_blend)
        }
    finally:
        server.stop()
    assets = {kind: listing[kind] for kind in ("datasets", "bases")}
    return {**assets, "show": shown, "trials": trials, "routes": answers, "generate": reports}


def _pack(folder, archive, without=()):
    def anonymous(member):
        if set(without).isdisjoint(Path(member.name).parts[:1]):
            return member.replace(uid=0, gid=0, uname="", gname="", deep=False)
        return None

    with tarfile.open(archive, "w:xz", preset=9) as packed:
        packed.add(folder, ".", filter=anonymous)


def _refuse_what_is_private_or_large(target, token):
    """Looks at every byte, and so also at the database's free pages and its write-ahead log."""
    host = socket.gethostname()
    # A short host name turns up by chance among a model's parameters, unless it is quoted.
    names = [token, f'"{host}"', f"//{host}", sys.prefix, f"{Path.cwd()}/", f"{Path.home()}/"]
    for file in target.iterdir():
        assert file.stat().st_size <= LARGEST_FILE, f"{file} is too large"
        content = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
        for name in [*names, "/tmp/"]:
            assert name.encode() not in content, f"{file} holds {name}"


if __name__ == "__main__":
    record(Path(__file__).with_name(sys.argv[1]))
