"""A runner whose first weight says what goes wrong."""

import json
import os
import signal
import time
from pathlib import Path

import psutil

FINE, CRASHES_ONCE, ALWAYS_CRASHES, NAN, OUT_OF_MEMORY, FREEZES_ONCE, WAITS = range(1, 8)
SETTING = json.dumps({"scripted": f"{__name__}:train"})
GRID = {"runner": "scripted", "metrics": ["fate"], "strategy": "grid"}
REPOSITORY = str(Path(__file__).parents[2])


def train(weights, seed):
    fate, folder = weights["fate"], Path(os.environ["REWARDTUNE_TRIAL_FOLDER"])
    first = not attempts(folder)
    with (folder / "attempts").open("a") as file:
        print(os.getpid(), file=file)
    if fate == ALWAYS_CRASHES or (fate == CRASHES_ONCE and first):
        os.kill(worker(), signal.SIGKILL)
        signal.pause()
    if fate == FREEZES_ONCE and first:
        os.kill(worker(), signal.SIGSTOP)
        signal.pause()
    if fate == OUT_OF_MEMORY:
        bytes(2**60)
    while fate == WAITS and not (folder / "go").exists():
        print("still alive")
        time.sleep(0.1)
    return {"score": float("nan") if fate == NAN else fate}


train.version = 1
train.rewards = ["fate", "other"]


def worker():
    return next(p.pid for p in psutil.Process().parents() if p.cmdline()[0].startswith("ray::"))


def attempts(folder):
    """The process id of each attempt so far."""
    path = folder / "attempts"
    return list(map(int, path.read_text().split())) if path.exists() else []


def request(fate, seed):
    return GRID | {"fixed": {"fate": fate}, "seed": seed}


def begun(server, search, count=1):
    """The folder of the search's first trial, if it has had this many attempts."""
    for trial in server.get(f"/searches/{search['id']}/trials"):
        folder = server.home / "models" / trial["key"]
        return len(attempts(folder)) >= count and folder
    return None
