"""The commands that read studies, as studies, reports and the vocabulary each grow tenfold."""

import json
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from benchmarks import made_up
from benchmarks.table_text import Row, side_by_side
from benchmarks.timing import Timing, command
from rewardtune.trainer.importing.synthetic import draw_phantoms

PHANTOMS, SIDE = 300, 64
# Studies, mean words of a report, and vocabulary.
SIZES = {
    "600 studies, 20 words, vocabulary of 300": (600, 20, 300),
    "10x studies": (6000, 20, 300),
    "10x report length": (600, 200, 300),
    "10x vocabulary": (600, 20, 3000),
}


def data_sizes(work: Path) -> list[Row]:
    draw_phantoms(phantoms := work / "phantoms", PHANTOMS)
    for file in phantoms.glob("images/*/*.jpg"):
        Image.open(file).resize((SIDE, SIDE)).save(file, quality=90)
    return side_by_side(
        {name: _commands(work / name, phantoms, *size) for name, size in SIZES.items()}
    )


def _commands(
    folder: Path, phantoms: Path, studies: int, words: int, vocabulary: int
) -> Iterator[tuple[str, Timing]]:
    folder.mkdir()
    home, texts = folder / "home", made_up.reports(studies, words, vocabulary)
    manifest = made_up.write_manifest(phantoms, texts, folder / "studies.csv")
    add = "data", "add", "d", manifest, "--preset", "demo", "--set", f"image_side={SIDE}"
    yield "`data add --dry-run`", command(home, *add, "--dry-run")
    yield "`data add`", command(home, *add)
    one_epoch = "--set", "epochs=1", "--set", f"max_length={3 * words // 2}"
    yield "`pretrain`, one epoch", command(home, "pretrain", "d", "--name", "b", *one_epoch)
    yield "`preview`, the first", command(home, "preview", "d")
    trained = command(home, "train", "b", "--weights", "bleu4=1,cider=1", "--set=steps=4", "--json")
    yield "`train`", trained
    model = trained.document["id"]
    yield "`evaluate`", command(home, "evaluate", model, "--split", "test")
    yield "`evaluate --against`", command(home, "evaluate", model, "--against", "b")
    yield "`report`", command(home, "report", model, folder / "report")
    yield "`generate`", command(home, "generate", model, next(phantoms.glob("images/*/*.jpg")))
    yield "`export`", command(home, "export", model, folder / "export")

    lines = (
        json.dumps({"report": text, "reference": text, "candidate": other})
        for text, other in zip(texts, reversed(texts), strict=True)
    )
    (pairs := folder / "pairs.jsonl").write_text("\n".join(lines))
    yield "`score`", command(home, "score", pairs, "--json")
    yield "`label`", command(home, "label", pairs, "--json")
