"""The two ends that every model has: embedded regions in, a word's logits out."""

from torch import Tensor, nn

from trainer.models.interface import Predictor, ReportModel
from trainer.models.layers import celu, drop
from trainer.models.linear import Linear, linear
from trainer.settings import PretrainSettings


class RegionModel(ReportModel):
    predict: nn.Linear

    def __init__(self, settings: PretrainSettings, channels: int) -> None:
        super().__init__(settings)
        self.embed_regions = nn.Linear(channels, settings.width)
        self.region_norm = nn.LayerNorm(settings.width)

    def regions(self, features: Tensor, dropout: float) -> Tensor:
        """From features [B, regions, channels] to [B, regions, width]."""
        return drop(self.region_norm(celu(linear(self.embed_regions, features))), dropout)

    def predictor(self, temperature: float = 1.0) -> Predictor:
        predict = Linear(self.predict.weight / temperature, self.predict.bias / temperature)
        return lambda outputs: predict(outputs).float()
