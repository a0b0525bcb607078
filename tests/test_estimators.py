import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.robust.covariance import cov_weighted, weights_mvt

import kltools
from kltools import models, pearson, student_mle

TRUTH = models.nested((0.2, [4, (0.6, [4])]))


def test_pearson_matches_pandas_and_keeps_labels():
    X = kltools.datasets.nyse_style()
    pd.testing.assert_frame_equal(pearson(X), X.corr(), atol=1e-12)
    assert isinstance(pearson(X.to_numpy()), np.ndarray)


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([1, np.nan, 2, 4], "NaN.*'b'.*row 1.*drop_gaps"),
        ([1, np.inf, 2, 4], "infinite.*'b'"),
        (pd.array([1, None, 2, 4], "Int64"), "NaN.*'b'"),
        ([0.1] * 4, "Constant.*'b'"),
        (list("wxyz"), "'b' hold text"),
        (pd.date_range("2020", periods=4), "'b' hold text, dates"),
    ],
)
def test_a_bad_column_is_named(column, cause):
    with pytest.raises(ValueError, match=cause):
        pearson(pd.DataFrame({"a": [1.0, 3, 2, 5], "b": column}))


def test_size_is_refused_from_the_shape_alone():
    for shape in [(10, 10_001), (10**8, 100)]:
        with pytest.raises(ValueError, match="limit"):
            pearson(np.broadcast_to(0.0, shape))


def test_student_fit_is_the_fixed_point_of_statsmodels_iteration():
    X = 5 + models.sample(TRUTH, 300, df=4, rng=0)
    location, scatter = X.mean(axis=0), np.cov(X.T)
    for _ in range(500):
        distances = np.vecdot((X - location) @ np.linalg.inv(scatter), X - location)
        weights = weights_mvt(distances, 4, 8)
        scatter, location = cov_weighted(X, weights, weights_cov_denom=len(X), ddof=0)
    fit = student_mle(X, df=4)
    np.testing.assert_allclose(fit.scatter, scatter, atol=1e-6)
    np.testing.assert_allclose(fit.location, location, atol=1e-6)
    assert fit.n_iter < 40


def test_fitted_df_maximises_scipys_likelihood():
    X = models.sample(TRUTH, 2000, df=5, rng=0)

    def likelihood(fit):
        return stats.multivariate_t(fit.location, fit.scatter, fit.df).logpdf(X).sum()

    best = student_mle(X)
    assert all(likelihood(best) > likelihood(student_mle(X, df=best.df * r)) for r in (0.99, 1.01))
    # Twice the log-likelihood ratio is a squared number of standard errors.
    assert 2 * (likelihood(best) - likelihood(student_mle(X, df=5))) < 4**2


def test_student_fit_follows_the_units_of_each_column():
    X = pd.DataFrame(models.sample(TRUTH, 200, df=3, rng=0), columns=list("abcdefgh"))
    fit, rescaled = student_mle(X), student_mle(X * np.geomspace(1e-6, 1e6, 8))
    pd.testing.assert_frame_equal(fit.correlation, rescaled.correlation, atol=1e-8)
    assert list(fit.location.index) == list(X.columns)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("df", [None, 4])
def test_student_fit_of_a_column_with_one_event_raises_without_overflow(df):
    X = np.c_[models.sample(TRUTH, 80, rng=0), np.arange(80) == 5]
    with pytest.raises(kltools.ConvergenceError, match="one subspace"):
        student_mle(X, df=df)


def test_student_fit_raises_when_it_cannot_converge():
    X = models.sample(TRUTH, 100, df=4, rng=0)
    with pytest.raises(kltools.ConvergenceError, match="2 iterations"):
        student_mle(X, df=4, max_iter=2)
    X[:80] = X[0]
    with pytest.raises(kltools.ConvergenceError, match="records repeat"):
        student_mle(X, df=4)
    with pytest.raises(ValueError, match="needs 10 records"):
        student_mle(X[-9:])
