"""A Gaussian process from weights to the objective, with priors for a few noisy trials."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Hyperparameter, Kernel

from rewardtune.search_service.strategies.candidates import Array, Candidates

# Prior medians, as parts of the variance of the scores seen, so that no scale is assumed. Twenty
# trials cannot settle five variances, so the data move them by about a factor of e, not freely.
PRIOR_VARIANCES = {"trend": 0.6, "interactions": 0.2, "bowl": 1.0, "bumps": 0.4, "noise": 0.6}
LEVEL_VARIANCE = 4.0
BUMP_WIDTH = 1.0
# Until trials say otherwise, a lopsided reward is expected to do worse than a balanced one.
PRIOR_BOWL = -0.7
# Keeps a zero weight's logarithm finite, as a part of the mean weight.
LOG_FLOOR = 0.05
# Keeps the covariance invertible when scores have no noise at all.
JITTER = 1e-6


class Coordinates:
    """Two views of each combination side by side: one for broad trends, one for local bumps.

    Each is centred on the space and scaled so that a typical combination lies at distance 1.
    """

    def __init__(self, candidates: Candidates, earlier: Array, seed: int) -> None:
        self._scale_free = candidates.space.scale_free
        self._levels = list(map(np.union1d, candidates.levels, earlier.T))
        views = self._views(candidates.sample(np.random.default_rng(seed), 1024))
        self._centre = views.mean(axis=1, keepdims=True)
        self._radius = np.sqrt(views.var(axis=1, keepdims=True).sum(axis=2, keepdims=True))

    def __call__(self, points: Array) -> Array:
        return np.hstack(list((self._views(points) - self._centre) / self._radius))

    def _views(self, points: Array) -> Array:
        if not self._scale_free:
            # Ranks suit 1, 2, 3 and 0, 0.01, 10 alike.
            ranks = np.column_stack(list(map(np.searchsorted, self._levels, points.T)))
            return np.array([ranks, ranks], dtype=float)
        relative = points / points.mean(axis=1, keepdims=True)
        logs = np.log(relative + LOG_FLOOR)
        return np.array([np.sqrt(relative), logs - logs.mean(axis=1, keepdims=True)])


def _bowl(coordinates: Array) -> Array:
    broad, _ = np.hsplit(coordinates, 2)
    return np.asarray(np.square(broad).sum(axis=1) - 1)


class ResponseKernel(Kernel):  # type: ignore[misc]
    """The parts in PRIOR_VARIANCES, added up. Stock kernels cannot each read their own columns."""

    # The prior holds the variances in, so the bounds are a formality.
    hyperparameter_variances = Hyperparameter(
        "variances", "numeric", (1e-99, 1e99), n_elements=len(PRIOR_VARIANCES)
    )

    def __init__(self, variances: Array) -> None:
        self.variances = variances

    def __call__(self, X: Array, Y: Array | None = None, eval_gradient: bool = False) -> Any:
        other = X if Y is None else Y
        (broad, local), (other_broad, other_local) = np.hsplit(X, 2), np.hsplit(other, 2)
        trend = broad @ other_broad.T
        bowl = np.outer(_bowl(X), _bowl(other))
        bumps = RBF(BUMP_WIDTH)(local, other_local)
        noise = np.eye(len(X)) if Y is None else np.zeros_like(trend)
        parts = np.array([trend, trend**2, bowl, bumps, noise]) * self.variances[:, None, None]
        covariance = LEVEL_VARIANCE + parts.sum(axis=0)
        return (covariance, np.moveaxis(parts, 0, -1)) if eval_gradient else covariance

    def diag(self, X: Array) -> Array:
        """Without the noise: doubt about the true objective is what a trial can reduce."""
        bowl = _bowl(X)
        trend, interactions, curvature, bumps, _ = self.variances
        variance = trend * (bowl + 1) + interactions * (bowl + 1) ** 2 + curvature * bowl**2 + bumps
        return np.asarray(LEVEL_VARIANCE + variance)

    def is_stationary(self) -> bool:
        return False


def _most_probable(
    likelihood_loss: Callable[[Array], tuple[float, Array]], prior: Array, bounds: Array
) -> tuple[Array, float]:
    """scikit-learn's optimiser hook: its loss plus a unit normal prior on each log-variance."""

    def loss(log_variances: Array) -> tuple[float, Array]:
        value, gradient = likelihood_loss(log_variances)
        offset = log_variances - prior
        return value + float(offset @ offset) / 2, gradient + offset

    found = minimize(loss, prior, jac=True, method="L-BFGS-B", tol=1e-3)
    return found.x, found.fun


class Surrogate:
    """Predicts in standard deviations of the scores given. Without any, it is the prior."""

    def __init__(self, coordinates: Coordinates, points: Array, scores: Sequence[float]) -> None:
        self._coordinates = coordinates
        self._inputs = coordinates(points)
        varied = len(set(scores)) > 1
        self._residuals = np.zeros(len(scores))
        if varied:
            unit = np.subtract(scores, min(scores)) / np.ptp(scores)
            self._residuals = (unit - unit.mean()) / unit.std() - PRIOR_BOWL * _bowl(self._inputs)
        self._process = GaussianProcessRegressor(
            ResponseKernel(np.array(list(PRIOR_VARIANCES.values()))),
            alpha=JITTER,
            optimizer=_most_probable if varied else None,
        )
        if scores:
            self._process.fit(self._inputs, self._residuals)

    def mean(self, points: Array) -> Array:
        inputs = self._coordinates(points)
        return np.asarray(self._process.predict(inputs) + PRIOR_BOWL * _bowl(inputs))

    def doubt(self, points: Array) -> Array:
        """The posterior's standard deviation."""
        return np.asarray(self._process.predict(self._coordinates(points), return_std=True)[1])

    def bound(self, points: Array, deviations: float) -> Array:
        """The posterior mean plus so many of its standard deviations."""
        inputs = self._coordinates(points)
        residual, doubt = self._process.predict(inputs, return_std=True)
        return np.asarray(residual + PRIOR_BOWL * _bowl(inputs) + deviations * doubt)

    def expecting(self, point: Array) -> Self:
        """As if a trial there had scored as predicted: the same means, with less doubt nearby."""
        inputs = self._coordinates(point[None])
        after = copy.copy(self)
        after._inputs = np.vstack([self._inputs, inputs])
        after._residuals = np.append(self._residuals, self._process.predict(inputs))
        kernel = getattr(self._process, "kernel_", self._process.kernel)
        after._process = GaussianProcessRegressor(kernel, alpha=JITTER, optimizer=None)
        after._process.fit(after._inputs, after._residuals)
        return after
