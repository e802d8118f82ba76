"""Writing features.npy in flat memory, in steps that survive the death of the process.

Splits and statistics depend on which images prove readable. So raw features first go to small
parts, and each part is deleted once its rows are standardised and in place. The disk never holds
two copies.
"""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from rewardtune.trainer.data.features import Features, Statistics, raw_features, standardised
from rewardtune.trainer.data.images import Pixels
from rewardtune.trainer.data.studies import FEATURES_FILE, INDEX_FILE, STATISTICS_FILE
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.importing.screening import STUDIES_PER_PART, Candidates, Kept, Outcome, Seen
from rewardtune.trainer.results import OnProgress, Progress
from rewardtune.trainer.storage.files import atomic_path, sync_file, write_json

# Keeps a channel that barely varies in training from being blown up.
_MIN_SPREAD = 1e-2

Rows = dict[int, list[int | None]]
"""For each part, the row of each of its readable studies. One that was left out has none."""


class Extraction:
    def __init__(self, candidates: Candidates, folder: Path, on_progress: OnProgress) -> None:
        self._candidates, self._folder, self._on_progress = candidates, folder, on_progress
        self._parts = folder / "parts" / candidates.state
        if not self._parts.is_dir():  # Whatever is here came from other files or settings.
            shutil.rmtree(self._parts.parent, ignore_errors=True)
            for name in (INDEX_FILE, FEATURES_FILE, STATISTICS_FILE):
                (folder / name).unlink(missing_ok=True)
            self._parts.mkdir(parents=True)

    def extract(self) -> list[Outcome]:
        outcomes: list[Outcome] = []
        total, has_room = len(self._candidates.studies), False
        for number, part in enumerate(self._candidates.parts()):
            record = self._parts / f"{number}.json"
            if not record.exists():
                self._on_progress(Progress("features", len(outcomes), total))
                read, views = self._candidates.read(part)
                if views:
                    readable = [
                        s.id for s, o in zip(part, read, strict=True) if isinstance(o, Seen)
                    ]
                    features = self._features(readable, views)
                    has_room = has_room or self._check_room(features, total - len(outcomes))
                    with atomic_path(self._raw(number)) as partial:
                        np.save(partial, features)
                write_json(record, [o if isinstance(o, str) else asdict(o) for o in read])
            stored = json.loads(record.read_bytes())
            outcomes += (o if isinstance(o, str) else Seen(**o) for o in stored)
        return outcomes

    def assemble(self, outcomes: Sequence[Outcome], kept: Sequence[Kept]) -> None:
        """Row i is kept[i], standardised per channel over the training studies."""
        row_of = {each.number: row for row, each in enumerate(kept)}
        rows_of: Rows = {}
        for number, outcome in enumerate(outcomes):
            if isinstance(outcome, Seen):
                rows_of.setdefault(number // STUDIES_PER_PART, []).append(row_of.get(number))
        file, statistics_file = self._folder / FEATURES_FILE, self._folder / STATISTICS_FILE
        if not statistics_file.exists():  # It is written before any part is deleted.
            shape = len(kept), *np.load(self._raw(min(rows_of))).shape[1:]
            np.lib.format.open_memmap(file, "w+", np.float16, shape)
            sync_file(file)
            with atomic_path(statistics_file) as partial:
                np.save(partial, self._statistics(rows_of, sum(k.split == "train" for k in kept)))

        statistics, start = np.load(statistics_file), np.load(file, mmap_mode="r").offset
        # Not through the map: its pages would count as this process's memory.
        with file.open("r+b") as stream:
            for done, (number, rows) in enumerate(rows_of.items()):
                if (raw := self._raw(number)).exists():
                    self._on_progress(Progress("storing features", done, len(rows_of)))
                    for row, study in _placed(rows, standardised(np.load(raw), statistics)):
                        stream.seek(start + row * study.nbytes)
                        stream.write(study.tobytes())
                    stream.flush()
                    sync_file(file)
                    raw.unlink()

    def finish(self) -> None:
        # In one step, so that no kill leaves some of the records to answer for all.
        self._parts.rename(self._parts.with_name("finished"))
        shutil.rmtree(self._parts.parent)

    def _features(self, studies: Sequence[str], views: Sequence[Sequence[Pixels]]) -> Features:
        candidates = self._candidates
        if candidates.given:
            return candidates.given.rows(studies)
        return raw_features(views, candidates.settings, candidates.own_backbone)

    def _statistics(self, rows_of: Rows, training: int) -> Statistics:
        moments: Statistics = np.zeros((2, 1))
        for done, (number, rows) in enumerate(rows_of.items()):
            self._on_progress(Progress("feature statistics", done, len(rows_of)))
            for row, study in _placed(rows, np.load(self._raw(number))):
                if row < training:
                    values = study.astype(np.float64)
                    moments = moments + np.stack([values.mean(0), (values**2).mean(0)])
        mean, mean_square = moments / training
        return np.stack([mean, np.sqrt(np.maximum(mean_square - mean**2, _MIN_SPREAD**2))])

    def _check_room(self, sample: Features, studies: int) -> bool:
        needed, free = studies * sample[0].nbytes, shutil.disk_usage(self._folder).free
        if needed > free:
            raise InputError(
                f"the features need {needed / 1e9:,.1f} GB, and the disk has {free / 1e9:,.1f} GB "
                "free. Free some, or lower the setting regions"
            )
        return True

    def _raw(self, number: int) -> Path:
        return self._parts / f"{number}.npy"


def _placed(rows: Sequence[int | None], part: Features) -> Iterator[tuple[int, Features]]:
    return ((row, study) for row, study in zip(rows, part, strict=True) if row is not None)
