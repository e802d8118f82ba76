"""Running work: child processes, the Ray cluster, and one search under Ray Tune."""
