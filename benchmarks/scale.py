"""Time and peak memory of an import and of an epoch as studies grow, on synthetic studies.

python -m benchmarks.scale [--studies 3000 30000] [--backbone timm/resnet18.a1_in1k]

Linux only. Each stage runs in a process of its own. With `--backbone`, it instead times studies
of MIMIC-CXR's image size through that backbone, and projects the whole collection.
"""

import argparse
import csv
import json
import re
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

from trainer.data.synthetic import draw_phantoms
from trainer.settings import PRESETS

DEMO = PRESETS["demo"]
PHANTOMS, SIDE = 300, 64
MIMIC_STUDIES, MIMIC_IMAGES, MIMIC_SIZE = 227_827, 377_110, (2544, 3056)


def write_manifest(root: Path, studies: int) -> Path:
    """Studies share the phantoms' files. Each report is unique, and about 50 words long."""
    annotation = json.loads((root / "annotation.json").read_text())
    entries = [*annotation["train"], *annotation["val"], *annotation["test"]]
    random, file = np.random.default_rng(0), root / f"{studies}.csv"
    with file.open("w", newline="") as text:
        rows = csv.writer(text)
        rows.writerow(["id", "patient", "frontal", "lateral", "report"])
        for number in range(studies):
            entry = entries[number % len(entries)]
            more = " ".join(f"word{rank % 4000}" for rank in random.zipf(1.3, 32))
            rows.writerow([number, number // 3, *entry["image_path"], f"{entry['report']} {more}."])
    return file


def import_studies(manifest: Path, folder: Path) -> Callable[[], object]:
    from trainer.data.build import build_dataset

    settings = replace(DEMO.data, image_side=SIDE, regions=4, min_word_count=3)
    return lambda: build_dataset(manifest, None, settings, folder, lambda _: None)


def train_an_epoch(_: Path, folder: Path) -> Callable[[], object]:
    from trainer.pretrain import pretrain

    base = Path(tempfile.mkdtemp(dir=folder.parent))
    return lambda: pretrain(folder, replace(DEMO.pretraining, epochs=1), base, lambda _: None)


def megabytes(kind: str) -> float:
    return int(re.findall(rf"{kind}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def measure(stage: Callable[[Path, Path], Callable[[], object]], *paths: Path) -> list[float]:
    """CPU seconds, the peak of the process's own memory, and the peak with mapped files."""
    work, own = stage(*paths), [0.0]

    def watch() -> None:
        while True:
            own[0] = max(own[0], megabytes("RssAnon"))
            time.sleep(0.02)

    threading.Thread(target=watch, daemon=True).start()
    began = time.process_time()
    work()
    return [time.process_time() - began, own[0], megabytes("VmHWM")]


def compare_sizes(root: Path, sizes: list[int]) -> None:
    print("| Stage | Studies | CPU seconds | Own memory, MB | With mapped files, MB |")
    for file in root.glob("images/*/*.jpg"):
        Image.open(file).resize((SIDE, SIDE)).save(file, quality=90)
    first: dict[str, list[float]] = {}
    for studies in sizes:
        paths = write_manifest(root, studies), root / f"dataset-{studies}"
        for name, stage in (("Import", import_studies), ("Epoch", train_an_epoch)):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                figures = process.submit(measure, stage, *paths).result()
            cells = (
                f"{figure:,.0f} ({figure / smallest:.2f}x)"
                for figure, smallest in zip(figures, first.setdefault(name, figures), strict=True)
            )
            print(f"| {name} | {studies:,} | {' | '.join(cells)} |", flush=True)
        disk = {file.name: file.stat().st_size / 1e6 for file in paths[1].iterdir()}
        print(f"Disk: {sum(disk.values()):,.0f} MB, {disk['features.npy']:,.0f} of it features")


def project_mimic(root: Path, backbone: str) -> None:
    from trainer.data.features import raw_features
    from trainer.data.images import read_xray

    random, file = np.random.default_rng(0), root / "large.jpg"
    large = np.asarray(Image.open(next(root.glob("images/*/frontal.jpg"))).resize(MIMIC_SIZE))
    grainy = (large + random.normal(0, 2, large.shape)).clip(0, 255).astype(np.uint8)
    Image.fromarray(grainy).save(file, quality=95)
    settings = replace(PRESETS["small"].data, backbone=backbone)
    pixels = read_xray(file, settings.image_side).pixels
    row = raw_features([[pixels]] * 4, settings)[0]

    def seconds_each(work: Callable[[], object], items: int) -> float:
        began = time.process_time()
        work()
        return (time.process_time() - began) / items

    image = seconds_each(lambda: [read_xray(file, settings.image_side) for _ in range(32)], 32)
    study = seconds_each(lambda: raw_features([[pixels]] * 32, settings), 32)
    print(f"Reading a {file.stat().st_size / 1e6:.1f} MB JPEG: {1000 * image:.0f} CPU ms")
    print(f"A study through {backbone}: {1000 * study:.0f} CPU ms, {row.nbytes:,} bytes")
    print(
        f"Projected for MIMIC-CXR: {MIMIC_IMAGES * image / 3600:.1f} CPU hours of reading, "
        f"{MIMIC_STUDIES * study / 3600:.1f} of features, {MIMIC_STUDIES * row.nbytes / 1e9:.1f} GB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, nargs="+", default=[3000, 30_000])
    parser.add_argument("--backbone")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        draw_phantoms(Path(folder), PHANTOMS)
        if options.backbone:
            project_mimic(Path(folder), options.backbone)
        else:
            compare_sizes(Path(folder), options.studies)


if __name__ == "__main__":
    main()
