"""The environment variables that each kind of process gets."""

import os

_SECRETS = "REWARDTUNE_TOKEN", "REWARDTUNE_MLFLOW"  # A URI may hold a password.
# Ray's workers inherit these too.
_DEFAULTS = {
    # By default torch's threads spin for milliseconds while they wait for one another. Beside any
    # other work on the same cores, that makes training tens of times slower.
    "GOMP_SPINCOUNT": "1000",
    # Freed tensors stay with the process: page faults would slow a step by up to a third.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
}
_NO_JIT, _NO_JIT_IS_OURS = "TORCH_DISABLE_NATIVE_JIT", "REWARDTUNE_DISABLED_NATIVE_JIT"
# The cluster's token, the job's ids, and the settings with which we run Ray and Tune.
_RAY_PREFIXES = ("RAY_", "TUNE_", "REWARDTUNE_TEMPLATES", "REWARDTUNE_POOL_IMPORTS")
_NO_TELEMETRY = "RAY_USAGE_STATS_ENABLED"


def without_native_jit() -> dict[str, str]:
    """What to add. On a GPU torch would compile some kernels, which takes a C compiler."""
    return {} if _NO_JIT in os.environ else {_NO_JIT: "1", _NO_JIT_IS_OURS: "1"}


def for_our_process() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _SECRETS}
    return _DEFAULTS | without_native_jit() | inherited


def for_a_users_trainer() -> dict[str, str]:
    """No secret of the service, no tie to its cluster, and torch as the user configured it."""
    variables = for_our_process()
    if variables.pop(_NO_JIT_IS_OURS, None):
        del variables[_NO_JIT]
    if variables.get("PYTHONBREAKPOINT", "").startswith("ray."):
        del variables["PYTHONBREAKPOINT"]
    return {
        name: value
        for name, value in variables.items()
        if name == _NO_TELEMETRY or not name.startswith(_RAY_PREFIXES)
    }
