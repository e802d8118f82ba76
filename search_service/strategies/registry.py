"""Strategies by their public names."""

from search_service.strategies.base import Strategy
from search_service.strategies.greedy import Greedy
from search_service.strategies.grid import Grid
from search_service.strategies.guided import Guided

STRATEGIES: dict[str, type[Strategy]] = {"greedy": Greedy, "grid": Grid, "guided": Guided}
