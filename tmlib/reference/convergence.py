"""Autocorrelation, effective sample size and R-hat, in their plainest forms."""

import numpy as np

from tmlib.reference.lda import Floats


def autocorrelation(draws: Floats, gap: int) -> float:
    """Estimate the correlation between one chain's draws that are `gap` steps apart.

    Parameters
    ----------
    draws : ndarray of shape (n_draws,)
        One chain.
    gap : int
        From 0 to n_draws.

    Returns
    -------
    float
    """
    centred = draws - draws.mean()
    return float(centred[: len(draws) - gap] @ centred[gap:] / (centred @ centred))


def effective_size(draws: Floats) -> float:
    """Estimate how many independent draws one chain is worth, by Geyer's rule.

    Parameters
    ----------
    draws : ndarray of shape (n_draws,)
        One chain.

    Returns
    -------
    float
    """
    tau = -1.0  # the pairs count rho_0 = 1 twice, and it belongs in the sum once
    for gap in range(0, len(draws) - 1, 2):
        pair = autocorrelation(draws, gap) + autocorrelation(draws, gap + 1)
        if pair <= 0:
            break
        tau += 2 * pair
    return len(draws) / tau


def rhat(draws: Floats) -> float:
    """Compare the spread of all chains (a row each) with the spread within one.

    Parameters
    ----------
    draws : ndarray of shape (n_chains, n_draws)
        Two or more chains.

    Returns
    -------
    float
    """
    n_draws = draws.shape[1]
    within = draws.var(axis=1, ddof=1).mean()
    between = draws.mean(axis=1).var(ddof=1)
    return float(np.sqrt((n_draws - 1) / n_draws + between / within))


def split_rhat(draws: Floats) -> float:
    """Treat the two halves of every chain as separate chains.

    Parameters
    ----------
    draws : ndarray of shape (n_chains, n_draws)
        One or more chains.

    Returns
    -------
    float
        R-hat of the halves.
    """
    half = draws.shape[1] // 2
    return rhat(np.vstack([draws[:, :half], draws[:, -half:]]))
