"""Strategies by their public names."""

from rewardtune.search_service.strategies.base import Strategy
from rewardtune.search_service.strategies.greedy import Greedy
from rewardtune.search_service.strategies.grid import Grid
from rewardtune.search_service.strategies.guided import Guided

STRATEGIES: dict[str, type[Strategy]] = {"greedy": Greedy, "grid": Grid, "guided": Guided}
