"""A strategy, a reward and a runner as a contributor would add them, and each one's line."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from rewardtune.search_service.runners import registry as runners
from rewardtune.search_service.runners.base import Measurement, Runner, TrialResult
from rewardtune.search_service.runners.subject import Subject
from rewardtune.search_service.strategies.base import Round, Strategy
from rewardtune.search_service.strategies.registry import STRATEGIES


class Backwards(Strategy):
    summary = "From the last combination to the first."

    def rounds(self):
        yield Round("Try them all", list(self.space)[::-1])

    def bounds(self):
        return self.space.distinct_size, self.space.distinct_size


class Hill(Subject):
    kind: Literal["hill"] = "hill"
    peak: int

    def runner(self, home, objective):
        return HillRunner(self.peak)

    def describe(self):
        return f"a hill at {self.peak}"

    def scoring(self):
        return {"peak": self.peak}

    def default_rewards(self):
        return ["height"]

    def only_ratios_matter(self):
        return False


@dataclass(frozen=True)
class HillRunner(Runner):
    peak: int
    method = "exact"

    @property
    def identity(self):
        return {"hill": self.peak}

    def run(self, tasks):
        scores = (-abs(task.weights["height"] - self.peak) for task in tasks)
        return [TrialResult(0, Measurement(score, None, 0)) for score in scores]


def register():
    """Before anything else of the service is imported, as a line in each registry would be."""
    from rewardtune.trainer.rewards.base import Reward
    from rewardtune.trainer.rewards.registry import REWARDS

    STRATEGIES["backwards"] = f"{__name__}:Backwards"
    REWARDS["brevity"] = Reward("brevity", "Brevity")
    kinds, tag = get_args(runners.AnySubject)
    runners.AnySubject = Annotated[kinds | Hill, tag]
