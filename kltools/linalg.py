"""Linear algebra on symmetric matrices that the rest of the package shares."""

import numpy as np
from scipy.linalg import blas, lapack

from kltools.inputs import Array

# A variable that the others explain to this share of its variance makes a matrix singular.
SINGULAR = 1e-12
# An eigenvalue below this counts as zero. It leaves room for rounding, and for a floor at SINGULAR.
NEGLIGIBLE = 100 * SINGULAR


class NotPositiveDefinite(np.linalg.LinAlgError):
    """A matrix that must be positive definite is singular or indefinite."""

    @classmethod
    def of(cls, matrix: Array, name: str) -> "NotPositiveDefinite":
        smallest = np.linalg.eigvalsh(matrix)[0]
        if smallest < -1e-8 * np.abs(matrix).max():
            return cls(f"{name} is not positive definite: it has the eigenvalue {smallest:.2g}.")
        return cls(
            f"{name} is not positive definite: it is singular, as when there are fewer distinct "
            "records than variables, or one variable is a combination of others."
        )


def cholesky(matrix: Array, name: str = "The matrix") -> Array:
    """Return the lower triangular L with L @ L.T equal to `matrix`."""
    factor, failed = lapack.dpotrf(matrix.T, lower=True)
    if failed or not (factor.diagonal() ** 2 > SINGULAR * matrix.diagonal()).all():
        raise NotPositiveDefinite.of(matrix, name)
    return factor


def check_semidefinite(matrix: Array, smallest_eigenvalue: float) -> None:
    """Refuse a correlation matrix that no data could give, beyond rounding of its entries."""
    if smallest_eigenvalue < -1e-6 * len(matrix):
        raise NotPositiveDefinite.of(matrix, "C")


def log_det(factor: Array) -> float:
    """Return the log-determinant of the matrix whose Cholesky factor is given."""
    return 2 * float(np.log(factor.diagonal()).sum())


def inverse(factor: Array) -> Array:
    """Return the inverse of the matrix whose Cholesky factor is given."""
    lower = lapack.dpotri(factor, lower=True)[0]
    full = lower + lower.T
    np.fill_diagonal(full, lower.diagonal())
    return full.T


def whiten(rows: Array, factor: Array) -> Array:
    """Return `rows` in the coordinates where factor @ factor.T is the identity."""
    return blas.dtrmm(1.0, lapack.dtrtri(factor, lower=True)[0], rows.T, lower=True).T


def squared_norms(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def standardize(records: Array, weights: Array | None = None) -> Array:
    """Give each column zero mean and unit mean square, under the records' `weights`."""
    shares = np.full(len(records), 1 / len(records)) if weights is None else weights / weights.sum()
    records = np.ascontiguousarray(records)  # rows are drawn and split from here on
    centred = records - shares @ records
    centred /= np.sqrt(np.einsum("t,ti,ti->i", shares, centred, centred))
    return centred


def even_out(records: Array, weights: Array) -> Array:
    """Return the records scaled by their weights, which leaves Student-t records near Gaussian."""
    return standardize(records, weights) * np.sqrt(weights / weights.mean())[:, None]


def standardize_subset(records: Array) -> Array:
    """Standardise a fold or a replica. Noise stands in for a column that is constant within it."""
    constant = np.ptp(records, axis=0) == 0
    records[:, constant] = np.random.default_rng(0).standard_normal((len(records), constant.sum()))
    return standardize(records)


def to_correlation(covariance: Array) -> Array:
    """Rescale a covariance matrix to unit diagonal."""
    scale = covariance.diagonal() ** -0.5
    correlation = scale[:, None] * scale
    correlation *= covariance
    correlation.flat[:: len(scale) + 1] = 1
    return correlation


def correlate(records: Array, counts: Array | None = None) -> Array:
    """Return the Pearson correlation of `records`, each weighted by, or repeated, `counts`."""
    if counts is None:
        centred = records - np.full(len(records), 1 / len(records)) @ records
    else:
        drawn = counts > 0
        centred, counts = records[drawn], counts[drawn]
        # Shifting by one record first leaves a constant column at exactly zero.
        centred -= centred[0].copy()
        centred -= counts @ centred / counts.sum()
        centred *= np.sqrt(counts)[:, None]
    scatter = centred.T @ centred
    if not scatter.diagonal().all():
        # A column can be constant within a resample. It then correlates with nothing.
        scatter += np.diag(scatter.diagonal() == 0)
    return to_correlation(scatter)


def bootstrap_counts(n_obs: int, rng: np.random.Generator) -> Array:
    """Draw one bootstrap replica, as the number of times that it holds each record."""
    return np.bincount(rng.integers(n_obs, size=n_obs), minlength=n_obs).astype(float)
