"""What a trial can be rewarded for. `base` and `registry` load neither torch nor numba."""
