import numpy as np
import pytest
from scipy.stats import chisquare

from tests.models.cases import COUNTS
from tmlib.reference.exact import count_visits


@pytest.fixture
def visits_p_value():
    """Run a fitted model on, and test its visits against the exact posterior over z."""

    def p_value(model, posterior, n_samples=4000, thin=4):
        samples = [model.resume(thin).assignments_ for _ in range(n_samples)]
        visits, expected = count_visits(samples, model.n_topics), n_samples * posterior
        # The chi-squared approximation needs about five expected visits in each bin.
        order = np.argsort(expected)
        bins = np.unique(expected[order].cumsum() // 10, return_inverse=True)[1]
        assert bins.max() > 10
        pooled = [np.bincount(bins, values[order]) for values in (visits, expected)]
        return chisquare(*pooled).pvalue

    return p_value


@pytest.fixture
def counts():
    """A small corpus with an empty document and an unused term."""
    return COUNTS.copy()
