"""The real `rewardtune` command and server, as processes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx

COMMAND = str(Path(sys.executable).with_name("rewardtune"))
PATIENCE = 300


def environment(home, **settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("REWARDTUNE_")}
    ours = {f"REWARDTUNE_{name.upper()}": str(value) for name, value in settings.items()}
    return {**inherited, "REWARDTUNE_HOME": str(home), **ours}


def run(home, *arguments, cwd=None, **settings):
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        env=environment(home, **settings),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


class Server:
    def __init__(self, home, **settings):
        self.home, self.settings = Path(home), settings
        self.port = 0
        self.process = None

    def start(self):
        self.process = subprocess.Popen(
            [COMMAND, "serve", "--port", str(self.port)],
            env=environment(self.home, **self.settings),
            stdout=subprocess.PIPE,
            text=True,
        )
        link = self.process.stdout.readline().removeprefix("Dashboard: ").strip()
        self.url, self.token = link.split("/#token=")
        self.port = httpx.URL(self.url).port
        self.http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=PATIENCE,
            trust_env=False,
        )
        self.http.get("/health").raise_for_status()
        return self

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.http.close()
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

    def wait_for(self, route):
        def ended():
            work = self.get(route)
            return work["status"] not in ("queued", "running") and work

        return until(ended)

    def wait(self, search_id):
        return self.wait_for(f"/searches/{search_id}")

    def search(self, **request):
        """Launch a search, and return it once it has finished."""
        search = self.wait(self.post("/searches", **request)["id"])
        assert search["status"] == "finished", search["error"]
        return search
