"""Runs a strategy against a plain function, without a store or workers."""

from collections.abc import Callable
from contextlib import suppress

from benchmarks.objectives import SPACE, Train
from search_service.strategies.base import Observation, Round, Strategy
from search_service.strategies.space import Identity, Weights


def drive(
    strategy: Strategy, observe: Callable[[Weights], Observation], max_trials: int | None = None
) -> list[Observation]:
    """The distinct trials, in the order in which they were asked for."""
    seen: dict[Identity, Observation] = {}
    rounds = strategy.rounds()
    with suppress(StopIteration):
        step = next(rounds)
        while True:
            replies = []
            for weights in step.candidates if isinstance(step, Round) else ():
                identity = strategy.space.identity(weights)
                if identity not in seen:
                    seen[identity] = observe(weights)
                    if len(seen) == max_trials:
                        return list(seen.values())
                replies.append(Observation(weights, seen[identity].score, seen[identity].collapsed))
            step = rounds.send(replies)
    return list(seen.values())


def strategy_search(kind: type[Strategy], train: Train, seed: int) -> Weights:
    """A strategy's answer in the simulated space, on its default budget."""
    strategy = kind(SPACE, seed)
    tried = drive(strategy, lambda w: Observation(w, train(w)), kind.default_max_trials)
    return strategy.ranking(tried)[0].weights
