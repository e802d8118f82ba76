"""Prints, for pip, the lowest version of each dependency that pyproject.toml admits."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

# Another build of these is gigabytes.
LEFT_AS_INSTALLED = {"torch", "torchvision"}


def at_its_lowest(requirement: Requirement) -> Requirement:
    (bound,) = (each for each in requirement.specifier if each.operator in (">=", "=="))
    requirement.specifier = SpecifierSet(f"=={bound.version.removesuffix('.*')}")
    return requirement


project = tomllib.loads(Path(__file__).parents[1].joinpath("pyproject.toml").read_text())["project"]
extras = [lines for extra, lines in project["optional-dependencies"].items() if extra != "dev"]
for lines in (project["dependencies"], *extras):
    for requirement in map(Requirement, lines):
        if requirement.name not in LEFT_AS_INSTALLED:
            print(at_its_lowest(requirement))
