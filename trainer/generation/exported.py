"""The folder that a model is exported as. Writing and checking one needs no torch."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rewardtune.trainer.data.studies import (
    STATISTICS_FILE,
    OwnBackbone,
    own_backbone_in,
    read_index,
)
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.progressive.location import BART_FILE, bart_path
from rewardtune.trainer.settings import DataSettings, Decoding

# Raise it whenever the same folder would be read otherwise, or would write other reports.
FORMAT = 1

_SETTINGS_FILE, _VOCABULARY_FILE = "settings.json", "vocabulary.json"
_README = """\
# A chest X-ray report generator, exported by rewardtune

This is research software. Its reports are not for diagnosis or any clinical use.

```python
from rewardtune import Generator

generator = Generator.load("this/folder")
print(generator.write("frontal.png", "lateral.png"))
```

`weights.json` gives the reward weights that it was trained with, and `scores.json` its scores.
"""


@dataclass(frozen=True)
class Companions:
    """What a checkpoint needs beside it, to go from images to words."""

    data: DataSettings
    statistics: NDArray[np.float64]
    vocabulary: list[str]
    decoding: Decoding
    own_backbone: OwnBackbone | None
    drafts: bool

    @classmethod
    def of_dataset(cls, dataset: Path, decoding: Decoding) -> Self:
        index = read_index(dataset)
        statistics = np.load(dataset / STATISTICS_FILE)
        return cls(
            index.settings, statistics, index.vocabulary, decoding, index.own_backbone, index.drafts
        )

    @classmethod
    def of_export(cls, folder: Path) -> Self:
        try:
            settings = json.loads((folder / _SETTINGS_FILE).read_bytes())
            if settings["format"] != FORMAT:
                raise InputError(f"its format is {settings['format']}, but this release's {FORMAT}")
            return cls(
                DataSettings(**settings["data"]),
                np.load(folder / STATISTICS_FILE),
                json.loads((folder / _VOCABULARY_FILE).read_bytes()),
                Decoding(**settings["decoding"]),
                own_backbone_in(settings),
                settings.get("drafts", False),
            )
        except KeyError as error:
            raise InputError(f"{folder / _SETTINGS_FILE} lacks {error}") from None
        except (OSError, EOFError, ValueError, TypeError) as error:
            raise InputError(f"cannot load the export in {folder}: {error}") from None


def export_files(
    dataset: Path,
    checkpoint: Path,
    decoding: Decoding,
    origin: object,
    weights: object,
    scores: object,
) -> dict[str, Path | bytes]:
    """Each file's content, or the file to copy. The last three arguments are JSON, for people."""
    index, bart = read_index(dataset), bart_path(checkpoint.parent)
    documents = {
        _SETTINGS_FILE: {
            "format": FORMAT,
            "data": asdict(index.settings),
            "decoding": asdict(decoding),
            "origin": origin,
            **({"own_backbone": asdict(index.own_backbone)} if index.own_backbone else {}),
            **({"drafts": True} if index.drafts else {}),
        },
        _VOCABULARY_FILE: index.vocabulary,
        "weights.json": weights,
        "scores.json": scores,
    }
    return {
        "README.md": _README.encode(),
        checkpoint.name: checkpoint,
        **({BART_FILE: bart} if bart.exists() else {}),
        STATISTICS_FILE: dataset / STATISTICS_FILE,
        **{name: json.dumps(value, indent=2).encode() for name, value in documents.items()},
    }
