"""The real `rewardtune` command and server, as processes."""

import json
import os
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import httpx

COMMAND = str(Path(sys.executable).with_name("rewardtune"))
PATIENCE = 300
_ACTIVE = ("queued", "running")


def environment(home, **settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("REWARDTUNE_")}
    ours = {f"REWARDTUNE_{name.upper()}": str(value) for name, value in settings.items()}
    return {**inherited, "REWARDTUNE_HOME": str(home), **ours}


def run(home, *arguments, cwd=None, answer=None, **settings):
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        env=environment(home, **settings),
        cwd=cwd,
        input=answer,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def until(condition):
    """It looks less often as time passes, so as to leave the cores to the work that it awaits."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < PATIENCE, "waited in vain"
        time.sleep(min(0.02 + waited / 20, 0.2))
    return value


class Server:
    def __init__(self, home, *flags, launcher=(), **settings):
        """`launcher` is a command that replaces itself with the server, such as `nsenter`."""
        self.home, self.settings = Path(home), {"data_folders": "/", **settings}
        self.command = [*launcher, COMMAND, "serve", *map(str, flags)]
        self.log = self.home.with_name(f"{self.home.name}.stderr")
        self.port = 0
        self.process = self.http = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()

    @classmethod
    def from_backup_of(cls, other, folder, **settings):
        run(other.home, "backup", folder / "home.tar").check_returncode()
        with tarfile.open(folder / "home.tar") as archive:
            archive.extractall(folder / "home", filter="tar")
        return cls(folder / "home", **settings)

    def start(self, through_socket=False):
        """Its Unix socket reaches a server in another network namespace."""
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*self.command, "--port", str(self.port)],
                env=environment(self.home, **self.settings),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self.link = self.process.stdout.readline().removeprefix("Dashboard: ").strip()
        assert self.link, self.log.read_text()
        self.url = self.link.rpartition("/")[0]
        self.token = self.settings.get("token") or (self.home / "token").read_text()
        self.port = httpx.URL(self.url).port
        socket = str(self.home / "server.sock") if through_socket else None
        self.http = httpx.Client(
            transport=httpx.HTTPTransport(uds=socket, verify=False),
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=PATIENCE,
            trust_env=False,
        )
        self.http.get("/health").raise_for_status()
        return self

    def stop(self, how=signal.SIGTERM):
        if self.http:
            self.http.close()
        if self.process:
            self.process.send_signal(how)
            self.process.communicate(timeout=PATIENCE)
            self.process = None

    def restart(self, how=signal.SIGTERM):
        self.stop(how)
        return self.start()

    def get(self, route, **params):
        response = self.http.get(route, params=params or None)
        assert response.is_success, response.text
        return response.json()

    def post(self, route, **body):
        response = self.http.post(route, json=body)
        assert response.is_success, response.text
        return response.json()

    def events(self, **fields):
        """Those lines of the structured log that have these values."""
        lines = (self.home / "logs" / "events.jsonl").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if fields.items() <= event.items()]

    def wait_for(self, route):
        def ended():
            work = self.get(route)
            return work["status"] not in _ACTIVE and work

        return until(ended)

    def wait(self, search_id):
        return self.wait_for(f"/searches/{search_id}")

    def cancel_all(self):
        for search in self.get("/searches"):
            if search["status"] in _ACTIVE:
                self.post(f"/searches/{search['id']}/cancel")

    def wait_for_ray(self):
        until(lambda: self.get("/resources")["gpus"] is not None)

    def add_phantoms(self, files):
        """A dataset of these synthetic studies and a base, both named `phantoms`."""
        self.post("/datasets", name="phantoms", path=str(files), preset="demo")
        assert self.wait_for("/datasets/phantoms")["error"] is None
        self.post("/bases", name="phantoms", dataset="phantoms")
        assert self.wait_for("/bases/phantoms")["error"] is None

    def search(self, **request):
        """Launch a search, and return it once it has finished."""
        search = self.wait(self.post("/searches", **request)["id"])
        assert search["status"] == "finished", search["error"]
        return search
