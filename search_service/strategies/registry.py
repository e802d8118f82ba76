"""Strategies by their public names. Each is imported at first use, since some need numpy."""

import pkgutil

from rewardtune.search_service.strategies.base import Strategy

STRATEGIES = {
    "greedy": f"{__package__}.greedy:Greedy",
    "grid": f"{__package__}.grid:Grid",
    "guided": f"{__package__}.guided:Guided",
}
DEFAULT_STRATEGY = "greedy"


def strategy_named(name: str) -> type[Strategy]:
    strategy: type[Strategy] = pkgutil.resolve_name(STRATEGIES[name])
    return strategy
