"""hornbeam's own exp and log, and the links made of them."""

import numpy as np
import pytest
from scipy import special

from hornbeam import _core

RNG = np.random.default_rng(0)
EDGES = [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 1e-310, 1.7e308, -1.7e308, 1.0, 709.78, -745.1]
MARGINS = np.r_[RNG.uniform(-750, 750, 30_001), RNG.standard_normal(30_000), EDGES]


@pytest.mark.parametrize(
    ("ours", "theirs", "values"),
    [
        (_core.exp, np.exp, MARGINS),
        (_core.log, np.log, np.r_[np.exp(RNG.uniform(-740, 709, 30_000)), MARGINS]),
    ],
)
def test_functions_are_accurate_and_the_same_everywhere(each_isa, ours, theirs, values):
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(ours(values), theirs(values), rtol=5e-16, atol=5e-324)
    assert len({ours(values).tobytes() for _ in each_isa()}) == 1


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        (_core.Link("identity"), lambda m: m),
        (_core.Link("sigmoid"), special.expit),
        (_core.Link("sigmoid", 0.5), lambda m: special.expit(m / 2)),
        (_core.Link("softmax"), lambda m: special.softmax(m, axis=1)),
        (_core.Link("exp"), np.exp),
        (_core.Link("softplus"), lambda m: np.logaddexp(0, m)),
        (_core.Link("signed_square"), lambda m: m * np.abs(m)),
        (_core.Link("step"), lambda m: 1.0 * (m > 0)),
        (_core.Link("argmax"), lambda m: m.argmax(axis=1)[:, None]),
    ],
)
def test_links(link, expected):
    margins = RNG.standard_normal((501, 3)) * RNG.choice([0.1, 10, 100], (501, 1))
    np.testing.assert_allclose(link.apply(margins), expected(margins), rtol=1e-14)


def test_softplus_gaps_keep_the_outputs_in_order():
    found = _core.Link("softplus_gaps").apply(np.array([[-3, 0, -800.0]]))
    np.testing.assert_allclose(np.diff(found[0], prepend=0), [-3, np.log(2) + 1e-6, 1e-6], 1e-9)
