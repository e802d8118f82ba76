"""A whole search as one generator: a strategy within its budget, and the stages around it."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

from rewardtune.search_service.schemas.plans import (
    FINALISTS,
    Plan,
    expert_weights,
    space_of,
    strategy_of,
)
from rewardtune.search_service.schemas.requests import MAX_SEED
from rewardtune.search_service.schemas.searches import Verdict
from rewardtune.search_service.search.verdict import judge, same_weights
from rewardtune.search_service.strategies.base import (
    Decision,
    Observation,
    Round,
    Stage,
    Strategy,
    best_of,
)
from rewardtune.search_service.strategies.space import Identity, Space, Weights

# Above every seed that a search may have, and the same for all, so that the memo shares them.
FIRST_FRESH_SEED = MAX_SEED + 1


@dataclass(frozen=True)
class Answer:
    best: Observation | None = None
    best_blends: Sequence[Observation] = ()
    verdict: Verdict | None = None
    cut_short: bool = False
    """A budget ended the strategy before it was done."""


# A round is answered in order, with None for each trial that there was no time left to run.
Step = Round | Decision
Replies = Sequence[Observation | None]


def run_stages(
    plan: Plan, earlier: Sequence[Observation], contenders: Sequence[Observation] = ()
) -> Generator[Step, Replies, Answer]:
    """`contenders` stay in the running even if a retry or an extension now leads elsewhere."""
    strategy = strategy_of(plan, earlier)
    best_blends: Sequence[Observation] = ()
    if plan.blend:
        experts = list(expert_weights(plan).values())
        trained = yield from _run(Round("Train one expert per metric", experts, "experts"))
        if len(_scored(trained)) < len(experts):
            return Answer()
        blends, cut_short = yield from _explore(strategy, plan, "blends", [])
        best_blends = blends[:FINALISTS]
        finalists = [blend.weights for blend in best_blends]
        trained = yield from _run(Round("Train the best blends' weights", finalists, "finalists"))
        scored = _scored([*trained, *contenders])
        best = best_of(scored) if scored else None
    else:
        ranked, cut_short = yield from _explore(strategy, plan, "search", contenders)
        best = ranked[0] if ranked else None

    verdict = None
    if best and plan.confirm:
        verdict = yield from _confirm(plan, best.weights, plan.confirm)
    return Answer(best, best_blends, verdict, cut_short)


def _explore(
    strategy: Strategy, plan: Plan, stage: Stage, contenders: Sequence[Observation]
) -> Generator[Step, Replies, tuple[list[Observation], bool]]:
    """Run the strategy. Return its ranking of what finished, and whether a budget stopped it."""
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
                observations = yield from _run(Round(step.purpose, affordable, stage))
            for observation in observations:
                seen.setdefault(strategy.space.identity(observation.weights), observation)
            if len(observations) < len(step.candidates):
                break
        try:
            step = rounds.send(observations)
        except StopIteration:
            step = None
    for contender in contenders:
        seen.setdefault(strategy.space.identity(contender.weights), contender)
    ranked = _scored(strategy.ranking(list(seen.values()))) if seen else []
    return ranked, step is not None


def _within(
    max_trials: int | None,
    candidates: Sequence[Weights],
    seen: dict[Identity, Observation],
    space: Space,
) -> Sequence[Weights]:
    """The candidates before the first that would exceed the budget."""
    if max_trials is not None:
        new: set[Identity] = set()
        for position, weights in enumerate(candidates):
            if (identity := space.identity(weights)) not in seen:
                new.add(identity)
            if len(seen) + len(new) > max_trials:
                return candidates[:position]
    return candidates


def _confirm(plan: Plan, winner: Weights, count: int) -> Generator[Step, Replies, Verdict]:
    space = space_of(plan)
    searched, start = space.distinct_size > 1, space.start
    if not searched:
        # A single training had no start to improve on, so it meets what one would train unasked.
        start = dict.fromkeys(plan.subject.default_rewards(), 1)
    if space.identity(winner) == space.identity(start):
        return same_weights(start, searched)
    seeds = range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + count)
    purpose = "Train the winner and the starting weights with fresh seeds"
    observations = yield from _run(Round(purpose, [winner, start], "confirmation", seeds))
    return judge(observations[::2], observations[1::2])


def _run(asked: Round) -> Generator[Step, Replies, list[Observation]]:
    replies = yield asked
    return [reply for reply in replies if reply is not None]


def _scored(observations: Sequence[Observation]) -> list[Observation]:
    return [observation for observation in observations if observation.score is not None]
