"""The mixed-membership stochastic blockmodel, with memberships and blocks integrated out.

Pair p joins the nodes `pairs[p]`, has the outcome `y[p]` (1 for a link) and the two roles `z[p]`.
Unobserved pairs are not listed, and an undirected network lists each pair once.
"""

from typing import NamedTuple

import numpy as np

from tmlib.dirichlet import log_marginal_sequence
from tmlib.reference.lda import Floats, Ints, draw


class Data(NamedTuple):
    """The observed pairs of a network.

    Attributes
    ----------
    pairs : ndarray of shape (P, 2)
        The two nodes of each pair.
    y : ndarray of shape (P,)
        1 for a link, and otherwise 0.
    n_nodes : int
        The number of nodes, D.
    directed : bool
        Whether the order of a pair's nodes matters.
    """

    pairs: Ints
    y: Ints
    n_nodes: int
    directed: bool = True


class Prior(NamedTuple):
    """The hyperparameters.

    Attributes
    ----------
    alpha : ndarray of shape (K,)
        The prior on a node's memberships.
    blocks : ndarray of shape (K, K, 2)
        The Beta prior of each block: lambda_0 for no link, and lambda_1 for a link.
    """

    alpha: Floats
    blocks: Floats


def count_tables(z: Ints, data: Data, n_groups: int) -> tuple[Ints, Ints]:
    """Count the roles of each node, and the outcomes of each block.

    Parameters
    ----------
    z : ndarray of shape (P, 2)
        The two roles in each pair.
    data : Data
        The network.
    n_groups : int
        The number of groups, K.

    Returns
    -------
    n_ik : ndarray of shape (D, K)
    m_ghy : ndarray of shape (K, K, 2)
    """
    n_ik = np.zeros((data.n_nodes, n_groups), dtype=np.int64)
    m_ghy = np.zeros((n_groups, n_groups, 2), dtype=np.int64)
    np.add.at(n_ik, (data.pairs, z), 1)
    g, h = (z if data.directed else np.sort(z, axis=1)).T
    np.add.at(m_ghy, (g, h, data.y), 1)
    return n_ik, m_ghy


def log_joint(z: Ints, data: Data, prior: Prior) -> float:
    """Return log p(y, z): one sequence for each node, and one for each block.

    Parameters
    ----------
    z : ndarray of shape (P, 2)
        The two roles in each pair.
    data : Data
        The network.
    prior : Prior
        The priors.

    Returns
    -------
    float
    """
    n_ik, m_ghy = count_tables(z, data, len(prior.alpha))
    roles = log_marginal_sequence(n_ik, prior.alpha)
    outcomes = log_marginal_sequence(m_ghy, prior.blocks)
    return float(roles.sum() + outcomes.sum())


def estimates(z: Ints, data: Data, prior: Prior) -> tuple[Floats, Floats]:
    """Return the posterior means of theta (D x K) and phi (K x K) in one state.

    Parameters
    ----------
    z : ndarray of shape (P, 2)
        The two roles in each pair.
    data : Data
        The network.
    prior : Prior
        The priors.

    Returns
    -------
    theta : ndarray of shape (D, K)
    phi : ndarray of shape (K, K)
    """
    n_ik, m_ghy = count_tables(z, data, len(prior.alpha))
    a, b = n_ik + prior.alpha, m_ghy + prior.blocks
    theta, phi = a / a.sum(axis=1, keepdims=True), b[..., 1] / b.sum(axis=2)
    return theta, phi if data.directed else np.triu(phi) + np.triu(phi, 1).T


def conditional(p: int, z: Ints, data: Data, prior: Prior) -> Floats:
    """Return the K x K probabilities of pair p's roles, given all the others.

    Parameters
    ----------
    p : int
        The pair.
    z : ndarray of shape (P, 2)
        The two roles in each pair.
    data : Data
        The network.
    prior : Prior
        The priors.

    Returns
    -------
    ndarray of shape (K, K)
    """
    others = np.arange(len(z)) != p
    rest = data._replace(pairs=data.pairs[others], y=data.y[others])
    theta, phi = estimates(z[others], rest, prior)
    i, j = data.pairs[p]
    weights = np.outer(theta[i], theta[j]) * (phi if data.y[p] else 1 - phi)
    return weights / weights.sum()


def sweep(z: Ints, data: Data, prior: Prior, rng: np.random.Generator) -> Ints:
    """Redraw each pair's two roles together, and return the new roles.

    Parameters
    ----------
    z : ndarray of shape (P, 2)
        The two roles in each pair.
    data : Data
        The network.
    prior : Prior
        The priors.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (P, 2)
    """
    z = z.copy()
    for p in range(len(z)):
        cell = draw(conditional(p, z, data, prior).ravel(), rng)
        z[p] = divmod(cell, len(prior.alpha))
    return z


def role_likelihoods(i: int, z: Ints, phi: Floats, data: Data) -> Floats:
    """For each pair of node i, the outcome's probability under each role of i.

    Parameters
    ----------
    i : int
        The node.
    z : ndarray of shape (P, 2)
        The two roles in each pair.
    phi : ndarray of shape (K, K)
        The probability of a link from one role to another.
    data : Data
        The network.

    Returns
    -------
    ndarray of shape (n_pairs_of_node, K)
    """
    p, side = np.nonzero(data.pairs == i)
    partner = z[p, 1 - side]
    link = np.where(side[:, None] == 0, phi.T[partner], phi[partner])
    return np.where(data.y[p, None] == 1, link, 1 - link)


def propose(theta: Floats, alpha: Floats, rng: np.random.Generator) -> Floats:
    """Pool the shares of two groups, and split them as the prior would.

    Parameters
    ----------
    theta, alpha : ndarray of shape (K,)
        One node's memberships, and their prior.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (K,)
        The proposed memberships.
    """
    g = draw(theta, rng)
    h = (g + int(rng.integers(1, len(theta)))) % len(theta)
    proposal = theta.copy()
    proposal[[g, h]] = (theta[g] + theta[h]) * rng.dirichlet(alpha[[g, h]])
    return proposal


def move_node(
    i: int, z: Ints, data: Data, prior: Prior, rng: np.random.Generator, n_steps: int
) -> Ints:
    """Redraw all the roles of node i at once, and return the new roles.

    Parameters
    ----------
    i : int
        The node.
    z : ndarray of shape (P, 2)
        The two roles in each pair.
    data : Data
        The network.
    prior : Prior
        The priors.
    rng : Generator
        The source of random numbers.
    n_steps : int
        The Metropolis steps on the node's memberships.

    Returns
    -------
    ndarray of shape (P, 2)
    """
    n_ik, m_ghy = count_tables(z, data, len(prior.alpha))
    theta: Floats = rng.dirichlet(n_ik[i] + prior.alpha)
    b = m_ghy + prior.blocks
    phi = rng.beta(b[..., 1], b[..., 0])
    phi = phi if data.directed else np.triu(phi) + np.triu(phi, 1).T
    likelihoods = role_likelihoods(i, z, phi, data)
    for _ in range(n_steps):
        proposal = propose(theta, prior.alpha, rng)
        ratios = (likelihoods @ proposal) / (likelihoods @ theta)
        if np.log(rng.random()) < np.log(ratios).sum():
            theta = proposal
    z = z.copy()
    z[data.pairs == i] = [draw(theta * row, rng) for row in likelihoods]
    return z
