"""Time and memory of fitting a reader, on synthetic studies with the features of `small`'s size.

python -m benchmarks.reader [STUDIES ...]
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import made_up
from benchmarks.table_text import Row, markdown
from benchmarks.timing import peak_megabytes
from rewardtune.trainer.data.dataset import Dataset
from rewardtune.trainer.data.studies import FEATURES_FILE, Index, StoredStudy
from rewardtune.trainer.data.text import build_vocabulary
from rewardtune.trainer.reader.fitting import fit_reader
from rewardtune.trainer.settings import DataSettings

FEATURES = 16, 1024


def measure(count: int) -> Row:
    reports, random = made_up.reports(count, words=40, vocabulary=800), np.random.default_rng(0)
    studies = [StoredStudy(str(number), "train", report) for number, report in enumerate(reports)]
    index = Index("made up", DataSettings(), build_vocabulary(reports, 3), studies)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, FEATURES_FILE)
        start = np.lib.format.open_memmap(file, "w+", np.float16, (count, *FEATURES)).offset
        with file.open("r+b") as stream:  # Not through the map, whose pages would count.
            stream.seek(start)
            for _ in studies:
                stream.write(random.standard_normal(FEATURES, np.float32).astype(np.float16).data)
        began = time.process_time()
        fit_reader(Dataset(Path(folder), index).splits["train"], lambda _: None)
    return {
        "Training studies": f"{count:,}",
        "CPU-seconds": f"{time.process_time() - began:.0f}",
        "Peak memory": f"{peak_megabytes(os.getpid()):,.0f} MB",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", type=int, nargs="*", default=[3000, 30_000])
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        print(markdown(list(fresh.map(measure, parser.parse_args().studies))))


if __name__ == "__main__":
    main()
