"""A model on disk: one safetensors file, whose metadata says how to rebuild it."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import nn

from rewardtune.trainer.models.interface import ReportModel
from rewardtune.trainer.models.m_linear import MLinear, XLinear
from rewardtune.trainer.models.mrma import Mrma
from rewardtune.trainer.models.r2gen import R2Gen
from rewardtune.trainer.models.recurrent import AdaAtt, AdaAttMaxout, Att2In, NoAttention, TopDown
from rewardtune.trainer.models.transformer import MeshedMemory, Transformer
from rewardtune.trainer.settings import Architecture, PretrainSettings
from rewardtune.trainer.storage.files import fingerprint
from rewardtune.trainer.storage.tensor_file import Tensors, read_tensors, write_tensors

MODEL_FILE = "model.safetensors"
_MODELS: dict[Architecture, Callable[[PretrainSettings, int, int, int], ReportModel]] = {
    "m-linear": MLinear,
    "x-linear": XLinear,
    "att2in": Att2In,
    "adaatt": AdaAtt,
    "adaatt-mo": AdaAttMaxout,
    "no-attention": NoAttention,
    "top-down": TopDown,
    "mrma": Mrma,
    "transformer": Transformer,
    "meshed-memory": MeshedMemory,
    "r2gen": R2Gen,
    "progressive": MeshedMemory,  # Its first stage, which writes concepts.
}


@dataclass(frozen=True)
class ModelSpec:
    settings: PretrainSettings
    dataset_id: str
    vocabulary: int
    regions: int
    channels: int

    @property
    def identity(self) -> dict[str, object]:
        """Its part of a content id, which stays the same for a stored model."""
        values = asdict(self)
        if not self.settings.lateral_dropout:
            del values["settings"]["lateral_dropout"]  # Models of format 1 lack it.
        return values

    def build(self) -> ReportModel:
        model = _MODELS[self.settings.model]
        return model(self.settings, self.vocabulary, self.regions, self.channels)


@dataclass(frozen=True)
class Checkpoint:
    spec: ModelSpec
    parameters: Tensors

    @classmethod
    def of(cls, spec: ModelSpec, model: nn.Module) -> "Checkpoint":
        """A copy of the model as it is now."""
        state = model.state_dict()
        return cls(spec, {name: value.to("cpu", copy=True) for name, value in state.items()})

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        spec, parameters = read_tensors(folder / MODEL_FILE)
        spec["settings"] = PretrainSettings(**spec["settings"])
        return cls(ModelSpec(**spec), parameters)

    def save(self, folder: Path) -> None:
        write_tensors(folder / MODEL_FILE, self.spec.identity, self.parameters)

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
        return fingerprint([self.spec.identity, digest.hexdigest()])
