"""Strategies: pure functions from the results so far to the weights wanted next."""
