"""Requests to evaluate a model, and to score reports."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    field_validator,
    model_validator,
)

from rewardtune.search_service.runners.subject import MAX_REWARDS, Metric
from rewardtune.search_service.schemas.fields import Body, ModelName, ReportText
from rewardtune.trainer.limits import MAX_SCORED_PAIRS
from rewardtune.trainer.results import Split


class EvaluateRequest(Body):
    model: ModelName
    against: ModelName | None = None
    """Another model, for a paired test of the two."""
    split: Split = "val"
    beam: Annotated[int, Field(strict=True)] | None = None
    """By default the beam that the model was scored with."""
    reward: Annotated[list[Metric], Field(max_length=MAX_REWARDS)] | None = None
    """Rewards of your own to measure too. By default those that the model's search named."""


class TextPair(BaseModel):
    reference: ReportText | Annotated[list[ReportText], Field(min_length=1, fail_fast=True)]
    candidate: ReportText

    @property
    def references(self) -> list[str]:
        return [self.reference] if isinstance(self.reference, str) else self.reference


class ScoreRequest(Body):
    pairs: Annotated[
        list[TextPair], Field(min_length=1, max_length=MAX_SCORED_PAIRS, fail_fast=True)
    ]
    tokenise: Annotated[bool, Field(strict=True)] | None = None
    """Whether to tokenise both sides. If unset, pairs with one tokenised side are refused."""
    punctuation: Literal["keep", "strip"] | None = None
    """Tokenise, and keep (the default) or strip full stops."""

    @field_validator("pairs")
    @classmethod
    def _has_few_enough_references(cls, pairs: list[TextPair]) -> list[TextPair]:
        if sum(len(pair.references) for pair in pairs) > MAX_SCORED_PAIRS:
            raise ValueError(f"at most {MAX_SCORED_PAIRS} references in all")
        return pairs


class PairedScoreRequest(ScoreRequest):
    against: Annotated[list[ReportText], Field(max_length=MAX_SCORED_PAIRS, fail_fast=True)]
    """Another candidate for each of the pairs, in their order."""

    @model_validator(mode="after")
    def _has_one_for_each_pair(self) -> Self:
        if len(self.against) != len(self.pairs):
            pairs, given = len(self.pairs), len(self.against)
            raise ValueError(f"against: give one for each of the {pairs} pairs, not {given}")
        return self
