"""Networks drawn from the mixed-membership blockmodel, with the truth that produced them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tmlib import checks, dirichlet
from tmlib.kernels.mmsb import MAX_NODES
from tmlib.synthetic.documents import RandomState


@dataclass(frozen=True, eq=False)
class SimulatedNetwork:
    """A simulated network and its hidden parameters.

    Attributes
    ----------
    adjacency : ndarray of shape (D, D)
        1 where node i links to node j. The diagonal is 0.
    membership : ndarray of shape (D, K)
        The true memberships, theta.
    block_probs : ndarray of shape (K, K)
        The true probability of a link from one role to another, phi.
    """

    adjacency: NDArray[np.int8]
    membership: NDArray[np.float64]
    block_probs: NDArray[np.float64]


def network(
    n_nodes: int = 100,
    block_probs: ArrayLike = ((0.4, 0.02, 0.02), (0.02, 0.4, 0.02), (0.02, 0.02, 0.4)),
    alpha: float = 0.05,
    random_state: RandomState = 0,
    *,
    directed: bool = True,
) -> SimulatedNetwork:
    """Simulate a network from the mixed-membership blockmodel.

    Parameters
    ----------
    n_nodes : int
        The number of nodes, D, up to 5,000.
    block_probs : array-like of shape (K, K)
        The probability of a link from each of the K groups to each.
    alpha : float
        The symmetric Dirichlet prior on memberships. A tiny one gives each node one group.
    random_state : int, Generator or None
        The seed. With None, every call gives a new result.
    directed : bool
        If False, links are mutual and `block_probs` must be symmetric.

    Returns
    -------
    SimulatedNetwork
    """
    checks.whole_number("n_nodes", n_nodes, 1, MAX_NODES)
    phi = np.array(block_probs, dtype=float)
    if phi.ndim != 2 or len(phi) != phi.shape[1] or not ((phi >= 0) & (phi <= 1)).all():
        raise ValueError("block_probs must be a square matrix of probabilities")
    if not directed and not np.allclose(phi, phi.T):
        raise ValueError("block_probs must be symmetric in an undirected network")
    rng = np.random.default_rng(random_state)
    theta = np.exp(dirichlet.sample_log(np.full((n_nodes, len(phi)), alpha), rng))
    links = rng.random((n_nodes, n_nodes)) < theta @ phi @ theta.T  # with the roles summed out
    above = np.triu(links, 1)
    adjacency = above | (np.tril(links, -1) if directed else above.T)
    return SimulatedNetwork(adjacency.astype(np.int8), theta, phi)
