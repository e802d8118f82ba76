"""Every setting of importing, pretraining, SCST and decoding.

The defaults are the `plain` preset, but for its beam and `lateral_dropout`. A stored model or plan
that lacks a field gets its default, so a new one's must change nothing. `docs/training.md` explains
each field.
"""

import math
import re
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal, get_args, get_origin

from rewardtune.trainer.errors import InputError

# Part of a trial's memo key: raise it whenever the same recipe would train to other numbers.
TRAINING_VERSION = 1
# How many other studies' references `image_contrast` scores a report against.
CONTRASTED_STUDIES = 4
# Stands for the backbone of a dataset whose features were computed elsewhere.
GIVEN_FEATURES = "given-features"

Precision = Literal["auto", "fp32", "bf16"]
Architecture = Literal[
    "m-linear",
    "x-linear",
    "att2in",
    "adaatt",
    "adaatt-mo",
    "no-attention",
    "top-down",
    "mrma",
    "transformer",
    "meshed-memory",
    "r2gen",
    "progressive",
]
ARCHITECTURES: tuple[Architecture, ...] = get_args(Architecture)
TRANSFORMERS: tuple[Architecture, ...] = ("transformer", "meshed-memory", "r2gen", "progressive")


def _within(default: float, low: float, high: float = math.inf) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class _Checked:
    def __post_init__(self) -> None:
        for setting in fields(self):
            name, value = setting.name, getattr(self, setting.name)
            if get_origin(setting.type) is Literal and value not in get_args(setting.type):
                choices = ", ".join(get_args(setting.type))
                raise InputError(f"{name} must be one of {choices}, not {value!r}")
            if "range" in setting.metadata:
                low, high = setting.metadata["range"]
                if not low <= value <= high or value == math.inf:
                    wanted = f"at least {low}" if high == math.inf else f"from {low} to {high}"
                    raise InputError(f"{name} must be {wanted}, not {value}")


@dataclass(frozen=True)
class DataSettings(_Checked):
    backbone: str = "timm/resnet18.a1_in1k"
    """A timm model, a name that the server registers, or `patches` for the pixels themselves."""
    regions: int = _within(4, 1, 32)
    """The side of the grid of regions."""
    punctuation: Literal["keep", "strip"] = "keep"
    min_word_count: int = _within(3, 1)
    image_side: int = _within(224, 32, 2048)
    sections: Literal["both", "findings", "impression"] = "both"
    """`both` is Impression, then Findings."""
    split_seed: int = _within(0, 0, 2**32 - 1)
    """Used where the source gives no split."""

    def __post_init__(self) -> None:
        super().__post_init__()
        # timm would also take `hf-hub:` and `local-dir:`, and load files of a request's choosing.
        if not re.fullmatch(r"(timm/)?\w[\w.-]*", self.backbone):
            raise InputError(
                "backbone must be patches, timm/NAME with one of timm's own models, or a name in "
                f"the server's setting REWARDTUNE_BACKBONES, not {self.backbone!r}"
            )

    @property
    def backbone_is_built_in(self) -> bool:
        return self.backbone == "patches" or self.backbone.startswith("timm/")


@dataclass(frozen=True)
class PretrainSettings(_Checked):
    model: Architecture = "m-linear"
    width: int = _within(96, 2, 8192)
    heads: int = _within(6, 1)
    encoder_blocks: int = _within(1, 1, 64)
    decoder_blocks: int = _within(1, 1, 64)
    max_length: int = _within(60, 3, 2048)
    epochs: int = _within(18, 1)
    teaching: float = _within(0.0, 0, 1)
    """The share of the epochs, at the end, in which the reader's reports replace the references."""
    batch_size: int = _within(64, 1)
    learning_rate: float = _within(7e-3, 1e-12, 1)
    warmup_steps: int = _within(30, 1)
    schedule: Literal["cosine", "noam"] = "cosine"
    dropout: float = _within(0.2, 0, 0.95)
    channel_dropout: float = _within(0.0, 0, 0.95)
    lateral_dropout: float = _within(0.0, 0, 0.95)
    """The share of studies whose lateral a step hides. With 0, a lone image counts twice."""
    weight_decay: float = _within(0.0, 0, 10)
    gradient_clamp: float = _within(0.1, 1e-12)
    seed: int = _within(0, 0, 2**32 - 1)
    precision: Precision = "auto"
    cuda_graphs: bool = False
    bart: str = "facebook/bart-base"
    """Like the four below, for `progressive` alone: its second stage."""
    bart_steps: int = _within(300, 1)
    bart_batch_size: int = _within(16, 1)
    bart_learning_rate: float = _within(1e-4, 1e-12, 1)
    bart_beam: int = _within(1, 1, 32)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % (2 * self.heads):
            raise InputError(
                f"width must be a multiple of twice the heads ({2 * self.heads}), not {self.width}"
            )
        if self.decoder_blocks > 1 and self.model not in TRANSFORMERS:
            raise InputError(f"decoder_blocks must be 1 for {self.model}, which is no transformer")
        # Any other name could be a stranger's repository, or a folder of the server's.
        if not re.fullmatch(r"facebook/bart-[a-z0-9-]+", self.bart):
            raise InputError(f"bart must be facebook/bart-NAME, not {self.bart!r}")


@dataclass(frozen=True)
class Recipe(_Checked):
    """Every SCST setting other than the weights and the seed. Part of a trial's memo key."""

    steps: int = _within(32, 1)
    batch_size: int = _within(16, 1)
    samples: int = _within(8, 1, 1024)
    temperature: float = _within(0.7, 0.05, 10)
    baseline: Literal["other-samples", "greedy", "greedy-with-penalty"] = "other-samples"
    scale_advantages: bool = True
    smooth_rewards: bool = False
    """Reward a sample as the reader expects it to score, and not by its study's one reference."""
    image_contrast: float = _within(0.0, 0, 1)
    train_encoder: bool = False
    learning_rate: float = _within(8e-4, 1e-12, 1)
    warmup_steps: int = _within(5, 1)
    cosine_cycles: int = _within(1, 1)
    dropout: float = _within(0.0, 0, 0.95)
    channel_dropout: float = _within(0.0, 0, 0.95)
    gradient_clamp: float = _within(0.1, 1e-12)
    average_last: float = _within(0.6, 0, 1)
    """The share of the steps, at the end, over which the parameters are averaged."""
    checkpoints: int = _within(1, 1)
    """Evenly spaced, the last at the end. Of several, the best on validation is kept."""
    precision: Precision = "auto"
    cuda_graphs: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.baseline == "other-samples" and self.samples < 2:
            raise InputError("samples must be at least 2 with the other-samples baseline")
        for name in ("cosine_cycles", "checkpoints"):
            if getattr(self, name) > self.steps:
                raise InputError(f"{name} must be at most steps ({self.steps})")

    @property
    def identity(self) -> dict[str, object]:
        """Its part of a memo key, which stays the same for as long as it trains the same."""
        values = asdict(self)
        if not self.smooth_rewards:
            del values["smooth_rewards"]  # Keys of format 1 lack it.
        if self.image_contrast and self.batch_size <= CONTRASTED_STUDIES:
            values["contrast"] = "other studies"  # In format 1, a study could meet itself.
        return values

    def check_base(self, base: PretrainSettings) -> None:
        """A base keeps its teacher, so its id settles smoothed rewards. A dataset's may change."""
        if self.smooth_rewards and not base.teaching:
            raise InputError("smooth_rewards needs a base that was pretrained with teaching")

    def without_penalty(self) -> "Recipe":
        """The greedy baseline is the one place where training uses the repetition penalty."""
        return replace(self, baseline="greedy") if self.baseline == "greedy-with-penalty" else self


@dataclass(frozen=True)
class Decoding(_Checked):
    """How an evaluation writes its reports."""

    beam: int = _within(1, 1, 32)
    repetition_penalty: bool = True
