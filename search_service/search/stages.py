"""A whole search as one generator: a strategy within its budget, and the stages around it."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace

from rewardtune.search_service.schemas.plans import FINALISTS, Plan, expert_weights, strategy_of
from rewardtune.search_service.schemas.searches import Verdict
from rewardtune.search_service.search.confirmation import confirm
from rewardtune.search_service.search.context import Context
from rewardtune.search_service.search.steps import Replies, Step, against_limits, run_round
from rewardtune.search_service.strategies.base import (
    Decision,
    Observation,
    Outlook,
    Round,
    Stage,
    Strategy,
    best_of,
)
from rewardtune.search_service.strategies.goal import Goal
from rewardtune.search_service.strategies.space import Identity, Space
from rewardtune.search_service.strategies.values import Combination, rounded


@dataclass(frozen=True)
class Answer:
    best: Observation | None = None
    """It breaks a limit only if every trial does."""
    best_blends: Sequence[Observation] = ()
    verdicts: Sequence[Verdict] = ()
    """One for each of the plan's rivals, if it was confirmed."""
    cut_short: bool = False
    """A budget ended the strategy before it was done."""
    outlook: Outlook | None = None


def run_stages(plan: Plan, context: Context) -> Generator[Step, Replies, Answer]:
    if (strategy := (yield from _prepare(plan, context))) is None:
        return Answer()
    yield strategy
    goal, contenders = strategy.goal, against_limits(context.contenders, strategy.goal)
    if plan.blend:
        experts = list(expert_weights(plan).values())
        trained = yield from run_round(
            Round("Train one expert per metric", experts, "experts"), goal
        )
        if len(_scored(trained)) < len(experts):
            return Answer()
        blends, cut_short = yield from _explore(strategy, plan, "blends", [])
        best_blends = _scored(blends)[:FINALISTS]
        finalists = [blend.weights for blend in best_blends]
        trained = yield from run_round(
            Round("Train the best blends' weights", finalists, "finalists"), goal
        )
        best = best_of(scored) if (scored := _scored([*trained, *contenders])) else None
        answer = Answer(best, best_blends, cut_short=cut_short)
    else:
        ranked, cut_short = yield from _explore(strategy, plan, "search", contenders)
        best = next(iter(_scored(ranked)), None)
        outlook = strategy.outlook(ranked) if best and cut_short else None
        answer = Answer(best, cut_short=cut_short, outlook=outlook)
    if not best or best.shortfall or not plan.confirm:
        return answer
    return replace(answer, verdicts=(yield from confirm(plan, goal, best.combination, context)))


def _prepare(plan: Plan, context: Context) -> Generator[Step, Replies, Strategy | None]:
    """The strategy, with all that it must know. None if a trial that would tell it has failed."""
    strategy = strategy_of(plan)
    space, goal, base = strategy.space, strategy.goal, context.base
    if plan.raw_baseline:
        asked = Round("Train the baseline unscaled", [plan.as_raw(space.start)], "baseline")
        if not _scored((yield from run_round(asked, Goal()))):
            return None
        assert context.spreads is not None
        space = replace(space, baseline=_scaled(space, context.spreads()))
    if (goal.lacks_base and base is None) or plan.previews_scaled_training:
        asked = Round("Train the baseline, by which the rest are judged", [space.start])
        if not (trained := _scored((yield from run_round(asked, Goal())))):
            return None
        space, base = replace(space, baseline=space.start), base or trained[0].metrics
    goal = goal.given_base(base or {})
    earlier = against_limits(context.earlier, goal)
    return replace(
        strategy, space=space, goal=goal, earlier=earlier, begun=context.begun, prior=context.prior
    )


def _scaled(space: Space, spreads: Mapping[str, float]) -> Combination:
    """The scaled weights with the raw baseline's gradient.

    A fixed weight keeps its value. Without one, the largest gets its highest.
    """
    raw, params = space.split(space.start)
    weights = {name: weight and weight * spreads[name] for name, weight in raw.items()}
    weighed = (name for name, weight in weights.items() if weight)
    anchor = max(weighed, key=lambda name: (len(space.values[name]) == 1, weights[name]))
    value = space.values[anchor][-1] or 1
    scaled = {name: rounded(weight * value / weights[anchor]) for name, weight in weights.items()}
    return scaled | {anchor: value} | params


def _explore(
    strategy: Strategy, plan: Plan, stage: Stage, contenders: Sequence[Observation]
) -> Generator[Step, Replies, tuple[list[Observation], bool]]:
    """Run the strategy. Return its ranking of the trials, and whether a budget stopped it."""
    seen: dict[Identity, Observation] = {}
    rounds = strategy.rounds()
    step = next(rounds, None)
    while step is not None:
        observations: list[Observation] = []
        if isinstance(step, Decision):
            yield step
        else:
            affordable = _within(plan.max_trials, step.candidates, seen, strategy.space)
            if affordable:
                observations = yield from run_round(
                    Round(step.purpose, affordable, stage), strategy.goal
                )
            for observation in observations:
                seen.setdefault(strategy.space.identity(observation.combination), observation)
            if len(observations) < len(step.candidates):
                break
        try:
            step = rounds.send(observations)
        except StopIteration:
            step = None
    for contender in contenders:
        seen.setdefault(strategy.space.identity(contender.combination), contender)
    ranked = strategy.ranking(list(seen.values())) if seen else []
    return ranked, step is not None


def _within(
    max_trials: int | None,
    candidates: Sequence[Combination],
    seen: dict[Identity, Observation],
    space: Space,
) -> Sequence[Combination]:
    """The candidates before the first that would exceed the budget."""
    if max_trials is not None and len(seen) + len(candidates) > max_trials:
        new: set[Identity] = set()
        for position, combination in enumerate(candidates):
            if (identity := space.identity(combination)) not in seen:
                new.add(identity)
            if len(seen) + len(new) > max_trials:
                return candidates[:position]
    return candidates


def _scored(observations: Sequence[Observation]) -> list[Observation]:
    return [observation for observation in observations if observation.score is not None]
