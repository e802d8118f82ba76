"""What a search cost, beside what greedy and the grid did cost or would."""

from dataclasses import dataclass

from rewardtune.search_service.report.facts import Facts
from rewardtune.search_service.report.words import span, time_span
from rewardtune.search_service.schemas.analysis import ComparedSearch
from rewardtune.search_service.schemas.plans import strategy_of


@dataclass(frozen=True)
class StrategyCost:
    title: str
    trainings: tuple[int, int]
    """The fewest and the most, which differ only in a projection."""
    seconds: tuple[float, float] | None
    score: float | None = None
    projected: bool = False

    @property
    def trainings_text(self) -> str:
        return span(*(f"{end:,}" for end in self.trainings))

    @property
    def time_text(self) -> str | None:
        return self.seconds and time_span(*self.seconds)


def costs_of(facts: Facts) -> list[StrategyCost]:
    """This search first. Each is costed as if it had run alone, and without a confirmation."""
    plan, grid, each = facts.plan, facts.cost.grid, facts.seconds_per_training
    if plan.is_one_trial or not facts.cost.trainings_alone:
        return []

    def measured(title: str, trainings: int, seconds: float, score: float | None) -> StrategyCost:
        time = (seconds, seconds) if each else None
        return StrategyCost(title, (trainings, trainings), time, score)

    def of_search(title: str, search: ComparedSearch) -> StrategyCost:
        return measured(title, search.trainings_alone, search.seconds_alone, search.score)

    def projected(title: str, fewest: int, most: int) -> StrategyCost:
        time = (fewest * each, most * each) if each else None
        return StrategyCost(title, (fewest, most), time, projected=True)

    aid = " with blends" * plan.blend + " with preview" * bool(plan.preview)
    title = plan.strategy.capitalize() + aid
    costs = [of_search(title, facts.cost)]
    if title != "Greedy":
        greedy = strategy_of(plan.model_copy(update={"strategy": "greedy", "ranges": {}}))
        was_run = facts.greedy and of_search("Greedy", facts.greedy)
        costs.append(was_run or projected("Greedy", *greedy.bounds()))
    if grid.projected:
        costs.append(projected("Whole grid", grid.trials, grid.trials))
    elif not facts.search.exhaustive:
        costs.append(measured("Whole grid", grid.scored, grid.seconds or 0, grid.score))
    return costs


def cost_caption(facts: Facts, costs: list[StrategyCost]) -> str:
    sentences = ["The cost of finding the weights, as if each strategy had run alone."]
    if told := facts.learnt_from:
        sentences.append(f"Guided also learnt from {told}, whose cost is not counted.")
    if facts.cost.confirmation:
        sentences.append("The confirmation is not counted.")
    if facts.plan.blend:
        sentences.append("Blends take time, but no training.")
    if any(cost.projected for cost in costs):
        basis = ", and its time is that of this search's mean training"
        basis *= bool(facts.seconds_per_training)
        sentences.append(
            f"What is projected was not run: its trainings follow from the space{basis}."
        )
    if facts.cost.grid.trials < facts.cost.grid.size:
        sentences.append("Weights of equal ratios are one training.")
    if facts.plan.ranges:
        sentences.append("For greedy and the grid, each range is cut into steps.")
    return " ".join(sentences)
