"""What can be checked of docker/ without an engine."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
import yaml

from rewardtune.api.cli.main import app
from rewardtune.search_service.settings import Settings

FOLDER = Path(__file__).parents[1] / "docker"
DOCKERFILE = (FOLDER / "Dockerfile").read_text()


def services(file):
    with_defaults = re.sub(r"\$\{\w+:-(.*?)\}", r"\1", file.read_text())
    return yaml.safe_load(with_defaults)["services"].values()


SERVICES = [service for file in sorted(FOLDER.glob("compose*.yaml")) for service in services(file)]
COMMANDS = [
    json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)[1]),
    *(service["command"] for service in SERVICES if "command" in service),
]


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_each_command_parses(words):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    assert command.make_context("rewardtune", list(words)).args == []


def test_each_variable_is_a_setting():
    text = "".join(file.read_text() for file in FOLDER.glob("[!.]*"))
    names = {name.lower() for name in re.findall(r"REWARDTUNE_(\w+)", text)}
    assert {"home", "token"} <= names <= Settings.model_fields.keys()


def test_the_health_check_passes_on_a_server(server):
    _, *arguments = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", DOCKERFILE, re.MULTILINE)[1])
    ours = [argument.replace("8000", str(server.port)) for argument in arguments]
    subprocess.run([sys.executable, *ours], check=True)
