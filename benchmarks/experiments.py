"""Imports, pretrainings, trials and evaluations in a work folder, each done once."""

import json
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from rewardtune.trainer.clinical.rules import rules_id
from rewardtune.trainer.data.dataset import load_dataset
from rewardtune.trainer.evaluation.measuring import evaluate, measure_with_image_gain
from rewardtune.trainer.evaluation.retrieval import retrieve
from rewardtune.trainer.importing.build import build_dataset
from rewardtune.trainer.metrics.names import EVALUATION_VERSION
from rewardtune.trainer.reader.identity import reader_id
from rewardtune.trainer.reader.storage import reader_of
from rewardtune.trainer.results import Evaluation, Progress, Split
from rewardtune.trainer.rewards.registry import extras_weighed
from rewardtune.trainer.settings import (
    TRAINING_VERSION,
    DataSettings,
    Decoding,
    PretrainSettings,
    Recipe,
)
from rewardtune.trainer.storage.files import fingerprint, write_json
from rewardtune.trainer.training.pretrain import pretrain
from rewardtune.trainer.training.scst import train_trial

_EVALUATION = TypeAdapter(Evaluation)


class NotTrainedError(Exception):
    """A training is missing, and this run was told to leave its model alone."""


@dataclass(frozen=True)
class Model:
    folder: Path
    key: str
    """Of all that decides its parameters."""


class Experiments:
    def __init__(
        self, source: Path, work: Path, data: DataSettings, trainable: Collection[str]
    ) -> None:
        self._source, self._work, self._data, self._trainable = source, work, data, trainable
        self.dataset = work / "dataset"

    @cached_property
    def _imported(self) -> dict[str, Any]:
        def run() -> dict[str, Any]:
            summary = build_dataset(self._source, None, self._data, self.dataset, _ignore)
            return {"id": summary.content_id, "constant_report": summary.constant_report.text}

        return _once(self._work / "dataset.json", asdict(self._data), run)["result"]  # type: ignore[no-any-return]

    def constant_report(self, split: Split) -> Evaluation:
        text = self._imported["constant_report"]
        data = load_dataset(self.dataset)
        studies = data.splits[split]
        return measure_with_image_gain(studies, data.tokens([text] * len(studies)))

    def retrieval(self, split: Split) -> Evaluation:
        _ = self._imported
        data = load_dataset(self.dataset)
        studies = data.splits[split]
        return measure_with_image_gain(studies, retrieve(reader_of(data, _ignore), studies))

    def base(self, settings: PretrainSettings) -> Model:
        folder = self._work / "bases" / f"{settings.model}-teaching-{settings.teaching}"
        inputs = [self._imported["id"], asdict(settings), TRAINING_VERSION]
        inputs += [reader_id(self._imported["id"])] if settings.teaching else []
        return self._model(
            folder, inputs, settings, lambda: pretrain(self.dataset, settings, folder, _ignore)
        )

    def trial(
        self, settings: PretrainSettings, recipe: Recipe, weights: Mapping[str, float], seed: int
    ) -> Model:
        base = self.base(settings)
        inputs = [base.key, asdict(recipe), dict(weights), seed]
        inputs += [reward.version for reward in extras_weighed(weights)]
        folder = self._work / "trials" / f"{settings.model}-{fingerprint(inputs)}"
        return self._model(
            folder,
            inputs,
            settings,
            lambda: train_trial(self.dataset, base.folder, recipe, weights, seed, folder, _ignore),
        )

    def evaluation(self, model: Model, split: Split, decoding: Decoding) -> Evaluation:
        return self.measured(
            model,
            [split, asdict(decoding), rules_id()],
            lambda: evaluate(self.dataset, model.folder, split, decoding)[0],
        )

    def measured(self, model: Model, how: object, measure: Callable[[], Evaluation]) -> Evaluation:
        inputs = [model.key, how, EVALUATION_VERSION]
        record = _once(
            model.folder / f"evaluation-{fingerprint(inputs)}.json",
            inputs,
            lambda: _EVALUATION.dump_python(measure(), mode="json"),
        )
        return _EVALUATION.validate_python(record["result"])

    def _model(
        self, folder: Path, inputs: object, settings: PretrainSettings, train: Callable[[], Any]
    ) -> Model:
        def run() -> object:
            if settings.model not in self._trainable:
                raise NotTrainedError
            return asdict(train())

        _once(folder / "training.json", inputs, run)
        return Model(folder, fingerprint(inputs))


def _once(file: Path, inputs: object, run: Callable[[], object]) -> dict[str, Any]:
    """What `run` gave for these inputs, now or in an earlier call, and its CPU-seconds."""
    if file.exists():
        record: dict[str, Any] = json.loads(file.read_text(encoding="utf-8"))
        if record["inputs"] == inputs:
            return record
    start = time.process_time()
    record = {"inputs": inputs, "result": run(), "seconds": time.process_time() - start}
    write_json(file, record)
    print(f"{file}: {record['seconds']:.0f} CPU-seconds", flush=True)
    return record


def _ignore(_progress: Progress) -> None:
    pass
