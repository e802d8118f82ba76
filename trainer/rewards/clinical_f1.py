"""The reward for naming a reference's findings."""

from collections.abc import Sequence

from trainer.clinical.rules import rules_id
from trainer.rewards.base import ExtraReward, ScoreReports


class ClinicalF1(ExtraReward):
    contrasted = True

    @property
    def version(self) -> str:
        return rules_id()

    def against(self, references: Sequence[str]) -> ScoreReports:
        from trainer.clinical.metrics import ClinicalReward

        return ClinicalReward(references)
