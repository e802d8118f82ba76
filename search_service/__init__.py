"""Which trial runs next, and where: strategies, store, Ray Tune and the coordinator."""
