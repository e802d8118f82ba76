"""What importing MIMIC-CXR would cost, projected from a synthetic image of its size.

python -m benchmarks.mimic [--backbone timm/resnet18.a1_in1k]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from rewardtune.trainer.data.features import raw_features
from rewardtune.trainer.data.images import read_xray
from rewardtune.trainer.importing.synthetic import draw_phantoms
from rewardtune.trainer.presets import PRESETS

MIMIC_STUDIES, MIMIC_IMAGES, MIMIC_SIZE = 227_827, 377_110, (2544, 3056)


def project_mimic(root: Path, backbone: str) -> None:
    random, file = np.random.default_rng(0), root / "large.jpg"
    large = np.asarray(Image.open(next(root.glob("images/*/frontal.jpg"))).resize(MIMIC_SIZE))
    grainy = (large + random.normal(0, 2, large.shape)).clip(0, 255).astype(np.uint8)
    Image.fromarray(grainy).save(file, quality=95)
    settings = replace(PRESETS["small"].data, backbone=backbone)
    pixels = read_xray(file, side := settings.image_side).pixels
    row = raw_features([[pixels]] * 4, settings)[0]

    def seconds_each(work: Callable[[], object], items: int) -> float:
        began = time.process_time()
        work()
        return (time.process_time() - began) / items

    def reading(drafts: bool) -> float:
        return seconds_each(lambda: [read_xray(file, side, drafts) for _ in range(16)], 16)

    whole, image = reading(drafts=False), reading(drafts=True)
    difference = np.abs(read_xray(file, side, drafts=True).pixels - pixels).mean()
    study = seconds_each(lambda: raw_features([[pixels]] * 32, settings), 32)
    print(f"Reading a {file.stat().st_size / 1e6:.1f} MB JPEG: {1000 * image:.0f} CPU ms")
    print(f"At full size: {1000 * whole:.0f} CPU ms, with pixels {difference:.2%} apart")
    print(f"A study through {backbone}: {1000 * study:.0f} CPU ms, {row.nbytes:,} bytes")
    print(
        f"Projected for MIMIC-CXR: {MIMIC_IMAGES * image / 3600:.1f} CPU hours of reading, "
        f"{MIMIC_STUDIES * study / 3600:.1f} of features, {MIMIC_STUDIES * row.nbytes / 1e9:.1f} GB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backbone", default=PRESETS["small"].data.backbone)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        draw_phantoms(Path(folder), studies=20)
        project_mimic(Path(folder), options.backbone)


if __name__ == "__main__":
    main()
