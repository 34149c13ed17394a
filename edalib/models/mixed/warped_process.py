"""A Gaussian process on warped values, whose settings are fitted by maximum posterior density."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from edalib.population import Array

LABEL_GAP = 0.3  # the distance between two labels, where a number's whole range is 1
JITTER = 1e-8  # keeps the covariance matrix positive definite
ITERATIONS = 4  # of L-BFGS-B in a fit, which starts from the last fit's parameters
# The normal priors of the log parameters: median and standard deviation.
RELEVANCE = 40.0  # over the number of variables
RELEVANCE_SPREAD = 1.4  # of each variable's own part, and of a part that all share
NOISE = 5e-5
NOISE_SPREAD = 3.0
KNEE = 8.0  # over the lower quartile of the gaps from the best value
KNEE_SPREAD = 1.5
# How far a log parameter may be from its prior's median. The knee's limit is the tighter, since
# the likelihood grows without bound as the knee goes to 0.
LIMIT = 9.0
KNEE_LIMIT = 4.5
ROOT_2_PI = np.sqrt(2 * np.pi)


@dataclass(frozen=True, eq=False)
class WarpedProcess:
    """A Gaussian process for log(1 + (y - least y) / knee), as in Snelson et al. (2003).

    The warp is nearly linear below the knee and logarithmic above it. The knee is fitted with the
    other parameters, so the likelihood decides how much the worst values are compressed. The
    covariance is a constant plus Matérn's 5/2, (1 + r + r²/3) exp(-r), where r² / 5 adds up each
    coordinate's squared difference times its relevance.

    Attributes
    ----------
    is_label
        Which coordinates are only equal or unequal. The others have a range of 1.
    deviations
        The logarithms of the relevances, the noise and the knee, less those of their priors.
    points, targets
        The known points, and their warped and centred values.
    root
        The inverse of the covariance matrix's Cholesky factor.
    variance
        The factor on the covariance.
    """

    is_label: Array
    deviations: Array
    points: Array
    targets: Array
    root: Array
    variance: float

    @classmethod
    def prior(cls, is_label: Array) -> Self:
        """The process that knows no point."""
        n = len(is_label)
        return cls(is_label, np.zeros(n + 2), np.empty((0, n)), np.empty(0), np.empty((0, 0)), 1.0)

    @property
    def relevance(self) -> Array:
        """How much each coordinate seems to matter; 1 at first."""
        return np.exp(self.deviations[:-2])

    def fit(self, points: Array, values: Array) -> Self:
        """The process for these (size, n) coordinates and (size,) values. NaN counts as worst."""
        gaps = _gaps(values)
        squares = self._squares(points, points)
        limits = np.append(np.full(len(self.is_label) + 1, LIMIT), KNEE_LIMIT)
        deviations = self.deviations
        if gaps.any():
            deviations = scipy.optimize.minimize(
                _misfit,
                deviations,
                (squares, gaps),
                jac=True,
                method="L-BFGS-B",
                bounds=scipy.optimize.Bounds(-limits, limits),
                options={"maxiter": ITERATIONS},
            ).x
        targets = np.log1p(gaps / _parameters(deviations)[2])
        fitted = replace(self, deviations=deviations)._knowing(points, targets - targets.mean())
        return replace(fitted, variance=np.square(fitted.root @ fitted.targets).mean() or 1.0)

    def believing(self, point: Array) -> Self:
        """The process that takes its own prediction at this (1, n) point for a known value."""
        targets = np.append(self.targets, self.predict(point)[0])
        return self._knowing(np.vstack([self.points, point]), targets)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of the warped value at each point."""
        relevances = _parameters(self.deviations)[0]
        projected = _covariance(self._squares(points, self.points) @ relevances) @ self.root.T
        unexplained = np.maximum(2 - np.square(projected).sum(axis=1), JITTER**2)
        return projected @ (self.root @ self.targets), np.sqrt(self.variance * unexplained)

    def log_improvement(self, points: Array) -> Array:
        """The log of the expected improvement."""
        mean, deviation = self.predict(points)
        z = np.maximum((self.targets.min() - mean) / deviation, -1e4)
        # The improvement is deviation (φ(z) + z Φ(z)). For negative z, φ(z) is taken out.
        low = np.minimum(z, 0)
        scaled = 1 / ROOT_2_PI + low * scipy.special.erfcx(-low / np.sqrt(2)) / 2
        direct = np.exp(-z * z / 2) / ROOT_2_PI + z * scipy.special.ndtr(z)
        return np.log(deviation * np.where(z < 0, scaled, direct)) - low * low / 2

    def _squares(self, points: Array, others: Array) -> Array:
        """The squared differences, of shape (points, others, n)."""
        squares = np.square(points[:, None] - others)
        squares[..., self.is_label] = LABEL_GAP**2 * (squares[..., self.is_label] > 0)
        return squares

    def _knowing(self, points: Array, targets: Array) -> Self:
        relevances, noise, _ = _parameters(self.deviations)
        root = _inverse_root(_covariance(self._squares(points, points) @ relevances), noise)
        return replace(self, points=points, targets=targets, root=root)


def _gaps(values: Array) -> Array:
    """How far each value is above the least, in units of the lower quartile of those gaps."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return np.zeros(len(values))
    halves = np.fmin(values, finite.max()).clip(finite.min()) / 2
    gaps = halves - halves.min()
    if not gaps.any():  # only the failures set any points apart
        return 1.0 * ~(values < np.inf)
    unit = np.sort(gaps[gaps > 0])[np.count_nonzero(gaps) // 4]
    return gaps / max(unit, 1e-100 * gaps.max())


def _parameters(deviations: Array) -> tuple[Array, float, float]:
    """The relevances, the noise and the knee."""
    factors = np.exp(deviations)
    return factors[:-2] * RELEVANCE / (len(factors) - 2), factors[-2] * NOISE, factors[-1] * KNEE


def _covariance(weighted_squares: Array) -> Array:
    r = np.sqrt(5 * weighted_squares)
    return 1 + (1 + r + r * r / 3) * np.exp(-r)


def _inverse_root(covariance: Array, noise: float) -> Array:
    noisy = covariance + (noise + JITTER) * np.eye(len(covariance))
    cholesky, _ = scipy.linalg.lapack.dpotrf(noisy, lower=True)
    return scipy.linalg.lapack.dtrtri(cholesky, lower=True)[0]


def _misfit(deviations: Array, squares: Array, gaps: Array) -> tuple[float, Array]:
    """Minus the log posterior density, with the variance at its best, and the gradient."""
    relevances, noise, knee = _parameters(deviations)
    size = len(gaps)
    weighted = squares @ relevances
    root = _inverse_root(_covariance(weighted), noise)
    inverse = root.T @ root
    targets = np.log1p(gaps / knee)
    targets -= targets.mean()
    α = inverse @ targets
    variance = α @ targets / size
    # The last term is the warp's Jacobian, without which it would pay to flatten the values.
    misfit = size / 2 * np.log(variance) - np.log(root.diagonal()).sum() + np.log(knee + gaps).sum()

    # A change dK of the covariance changes the misfit by -tr(surprise dK) / 2.
    surprise = np.outer(α, α / variance) - inverse
    r = np.sqrt(5 * weighted)
    slopes = (surprise * (1 + r) * np.exp(-r)).ravel() @ squares.reshape(size * size, -1)
    above = gaps / (knee + gaps)
    by_knee = (1 - above).sum() - α @ (above - above.mean()) / variance
    gradient = np.append(5 / 12 * relevances * slopes, [-noise * surprise.trace() / 2, by_knee])

    own = deviations[:-2] - deviations[:-2].sum() / (len(relevances) + 1)  # less the shared part
    pull = np.append(own / RELEVANCE_SPREAD**2, deviations[-2:] / [NOISE_SPREAD**2, KNEE_SPREAD**2])
    return misfit + pull @ deviations / 2, gradient + pull
