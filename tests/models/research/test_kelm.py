import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge

from mixlife.models.research import KELM


@given(st.integers(0, 99), st.floats(0.01, 1e4), st.none() | st.floats(1e-3, 3))
def test_kelm_is_kernel_ridge_regression(seed, c, gamma):
    rng = np.random.default_rng(seed)
    x, y, new = rng.normal(size=(40, 3)), rng.normal(size=40), rng.normal(size=(2100, 3))
    expected = KernelRidge(alpha=1 / c, kernel="rbf", gamma=gamma).fit(x, y).predict(new)
    np.testing.assert_allclose(KELM(c, gamma).fit(x, y).predict(new), expected, atol=1e-6)
