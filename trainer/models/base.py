"""The two ends that every model has: embedded regions in, a word's logits out."""

from abc import abstractmethod

from torch import Tensor, nn

from rewardtune.trainer.models.hint import Hint
from rewardtune.trainer.models.interface import Memory, Predictor, ReportModel
from rewardtune.trainer.models.laterals import StandIns
from rewardtune.trainer.models.layers import celu, drop
from rewardtune.trainer.models.linear import linear, looped
from rewardtune.trainer.settings import PretrainSettings

# At full strength, a model learns the training studies by heart before it learns from its hint.
_REGIONS_BESIDE_A_HINT = 0.15


class RegionModel(ReportModel):
    predict: nn.Linear

    def __init__(self, settings: PretrainSettings, regions: int, channels: int) -> None:
        super().__init__(settings)
        self.embed_regions = nn.Linear(channels, settings.width)
        self.region_norm = nn.LayerNorm(settings.width)
        optional = settings.lateral_dropout > 0
        self.hint = Hint(regions, channels, settings.width, optional) if settings.teaching else None
        self.stand_ins = StandIns(channels) if optional else None

    def as_seen(self, features: Tensor) -> Tensor:
        seen: Tensor = self.stand_ins(features) if self.stand_ins else features
        return seen

    def encode(self, features: Tensor, dropout: float = 0.0, hints: Tensor | None = None) -> Memory:
        features = self.as_seen(features)
        embedded = linear(self.embed_regions, features)
        if self.hint:
            embedded = _REGIONS_BESIDE_A_HINT * embedded + self.hint(features, hints)
        return self.encode_regions(drop(self.region_norm(celu(embedded)), dropout), dropout)

    @abstractmethod
    def encode_regions(self, regions: Tensor, dropout: float) -> Memory:
        """From embedded regions [B, regions, width]."""

    def predictor(self, temperature: float = 1.0) -> Predictor:
        predict = looped(self.predict.weight / temperature, self.predict.bias / temperature)
        return lambda outputs: predict(outputs).float()
