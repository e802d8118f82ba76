"""One search, from its plan to its result, in the process that drives it."""
