"""A model on disk: one safetensors file, whose metadata says how to rebuild it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from trainer.errors import InputError
from trainer.files import atomic_path, fingerprint
from trainer.models.interface import ReportModel
from trainer.models.m_linear import MLinear
from trainer.settings import PretrainSettings

MODEL_FILE = "model.safetensors"
_MODELS = {"m-linear": MLinear}


@dataclass(frozen=True)
class ModelSpec:
    settings: PretrainSettings
    dataset_id: str
    vocabulary: int
    regions: int
    channels: int

    def build(self) -> ReportModel:
        model = _MODELS[self.settings.model]
        return model(self.settings, self.vocabulary, self.regions, self.channels)


@dataclass(frozen=True)
class Checkpoint:
    spec: ModelSpec
    parameters: Mapping[str, Tensor]

    @classmethod
    def of(cls, spec: ModelSpec, model: nn.Module) -> "Checkpoint":
        """A copy of the model as it is now."""
        state = model.state_dict()
        return cls(spec, {name: value.to("cpu", copy=True) for name, value in state.items()})

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        try:
            with safe_open(folder / MODEL_FILE, "pt") as file:
                spec = json.loads(file.metadata()["spec"])
                parameters = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (OSError, SafetensorError) as error:
            raise InputError(f"cannot read the model in {folder}: {error}") from None
        spec["settings"] = PretrainSettings(**spec["settings"])
        return cls(ModelSpec(**spec), parameters)

    def save(self, folder: Path) -> None:
        with atomic_path(folder / MODEL_FILE) as partial:
            save_file(dict(self.parameters), partial, {"spec": json.dumps(asdict(self.spec))})

    def model(self, device: torch.device) -> ReportModel:
        """A model that owns its parameters, so that training it leaves this checkpoint alone."""
        # The initial values are thrown away, and must not use up the caller's random numbers.
        with torch.random.fork_rng(devices=[]):
            model = self.spec.build()
        model.load_state_dict(self.parameters)
        return model.to(device)

    def content_id(self) -> str:
        digest = hashlib.sha256()
        for name in sorted(self.parameters):
            digest.update(self.parameters[name].numpy().tobytes())
        return fingerprint([asdict(self.spec), digest.hexdigest()])
