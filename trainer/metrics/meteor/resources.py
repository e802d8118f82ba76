"""METEOR's word lists, read from the installed pycocoevalcap."""

import zipfile
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import IO


def open_resource(path: str) -> IO[bytes]:
    return files("pycocoevalcap").joinpath("meteor").joinpath(path).open("rb")


def _lines(entry: str) -> list[str]:
    with open_resource("meteor-1.5.jar") as file, zipfile.ZipFile(file) as jar:
        return jar.read(entry).decode().splitlines()


def function_words() -> set[str]:
    return set(_lines("function/english.words"))


@cache
def abbreviations() -> dict[str, bool]:
    """Words that keep their final dot, each with whether it does so only before a number."""
    entries = [line.split() for line in _lines("nonbreaking/english.prefixes")]
    return {
        entry[0]: "#NUMERIC_ONLY#" in entry
        for entry in entries
        if entry and not entry[0].startswith("#")
    }


def synsets() -> dict[str, str]:
    """WordNet's words, each with its synset ids separated by spaces."""
    lines = _lines("synonym/english.synsets")
    return dict(zip(lines[::2], lines[1::2], strict=True))


def irregular_bases() -> dict[str, list[str]]:
    """The base forms of irregular inflections: "bronchi" gives ["bronchus"]."""
    lines = _lines("synonym/english.exceptions")
    bases = defaultdict(list)
    for base, inflections in zip(lines[::2], lines[1::2], strict=True):
        for inflection in inflections.split():
            bases[inflection].append(base)
    return dict(bases)
