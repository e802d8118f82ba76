"""A whole search as one generator: a strategy within its budget, and the stages around it."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

from rewardtune.search_service.schemas.requests import MAX_SEED
from rewardtune.search_service.schemas.searches import Plan, Stage, Verdict
from rewardtune.search_service.strategies.base import Decision, Observation, Strategy, best_of
from rewardtune.search_service.strategies.space import Identity, Space, Weights
from rewardtune.search_service.strategies.verdict import judge, same_weights
from rewardtune.trainer.metrics.names import METRICS

FINALISTS = 3
# Above every seed that a search may have, and the same for all, so that the memo shares them.
FIRST_FRESH_SEED = MAX_SEED + 1
# The stages in which the strategy chooses. The budgets apply to these.
EXPLORING: tuple[Stage, ...] = ("search", "blends")


@dataclass(frozen=True)
class Request:
    weights: Weights
    seed: int


@dataclass(frozen=True)
class Batch:
    stage: Stage
    purpose: str
    requests: Sequence[Request]


@dataclass(frozen=True)
class Answer:
    best: Observation | None = None
    best_blends: Sequence[Observation] = ()
    verdict: Verdict | None = None
    cut_short: bool = False
    """A budget ended the strategy before it was done."""


# A batch is answered in order, with None for each request that there was no time left to run.
Step = Batch | Decision
Replies = Sequence[Observation | None]


def space_of(plan: Plan) -> Space:
    values = {name: tuple(values) for name, values in plan.space.items()}
    scale_free = plan.runner.scale_free if plan.runner else plan.training is not None
    return Space(values, scale_free, trains=plan.table_id is None)


def strategy_of(plan: Plan, earlier: Sequence[Observation] = ()) -> Strategy:
    from rewardtune.search_service.strategies.registry import (
        STRATEGIES,  # with numpy, which readers spare
    )

    return STRATEGIES[plan.strategy](space_of(plan), plan.seed, earlier)


def expert_weights(plan: Plan) -> dict[str, Weights]:
    """One expert per metric, rewarded by that metric alone."""
    return {expert: {name: int(name == expert) for name in plan.space} for expert in plan.space}


def run_stages(
    plan: Plan, earlier: Sequence[Observation], contenders: Sequence[Observation] = ()
) -> Generator[Step, Replies, Answer]:
    """`contenders` stay in the running even if a retry or an extension now leads elsewhere."""
    strategy = strategy_of(plan, earlier)
    best_blends: Sequence[Observation] = ()
    if plan.blend:
        experts = _at_seed(list(expert_weights(plan).values()), plan.seed)
        trained = yield from _run(Batch("experts", "Train one expert per metric", experts))
        if len(_scored(trained)) < len(experts):
            return Answer()
        blends, cut_short = yield from _explore(strategy, plan, "blends", [])
        best_blends = blends[:FINALISTS]
        finalists = _at_seed([blend.weights for blend in best_blends], plan.seed)
        trained = yield from _run(Batch("finalists", "Train the best blends' weights", finalists))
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
                batch = Batch(stage, step.purpose, _at_seed(affordable, plan.seed))
                observations = yield from _run(batch)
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
        start = dict.fromkeys(plan.runner.rewards if plan.runner else METRICS, 1)
    if space.identity(winner) == space.identity(start):
        return same_weights(start, searched)
    seeds = range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + count)
    pairs = [Request(weights, seed) for seed in seeds for weights in (winner, start)]
    purpose = "Train the winner and the starting weights with fresh seeds"
    observations = yield from _run(Batch("confirmation", purpose, pairs))
    return judge(observations[::2], observations[1::2])


def _run(batch: Batch) -> Generator[Step, Replies, list[Observation]]:
    replies = yield batch
    return [reply for reply in replies if reply is not None]


def _at_seed(candidates: Sequence[Weights], seed: int) -> list[Request]:
    return [Request(weights, seed) for weights in candidates]


def _scored(observations: Sequence[Observation]) -> list[Observation]:
    return [observation for observation in observations if observation.score is not None]
