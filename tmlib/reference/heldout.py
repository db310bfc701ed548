"""The probability of one new document, with the topics `phi` and the prior `alpha` held fixed.

`words` holds the document's terms. A table `z` holds a row of assignments for each of several
chains or particles, which move side by side.
"""

import itertools

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp, softmax

from tmlib.dirichlet import log_marginal_sequence
from tmlib.reference.exact import count_states
from tmlib.reference.lda import Floats, Ints


def topic_counts(z: Ints, n_topics: int) -> Ints:
    """Count the topics in each row.

    Parameters
    ----------
    z : ndarray of shape (n_rows, N)
        The assignments of each chain or particle.
    n_topics : int
        The number of topics, K.

    Returns
    -------
    ndarray of shape (n_rows, K)
    """
    return (z[:, :, None] == np.arange(n_topics)).sum(axis=1)


def enumerate_joint(words: Ints, phi: Floats, alpha: Floats) -> tuple[Ints, Floats]:
    """Return every assignment z, and log p(w, z) for each.

    Parameters
    ----------
    words : ndarray of shape (N,)
        The document's terms.
    phi, alpha : ndarray of shape (K, V) and (K,)
        The topics, and the prior on the proportions.

    Returns
    -------
    z : ndarray of shape (K**N, N)
    log_joint : ndarray of shape (K**N,)
    """
    count_states(len(words), len(alpha))  # refuses a document that is too long
    z = np.array(list(itertools.product(range(len(alpha)), repeat=len(words))))
    log_p_topics = log_marginal_sequence(topic_counts(z, len(alpha)), alpha)
    return z, log_p_topics + np.log(phi[z, words]).sum(axis=1)


def exact_log_likelihood(words: Ints, phi: Floats, alpha: Floats) -> float:
    """Return log p(w), by adding up every assignment.

    Parameters
    ----------
    words : ndarray of shape (N,)
        The document's terms.
    phi, alpha : ndarray of shape (K, V) and (K,)
        The topics, and the prior on the proportions.

    Returns
    -------
    float
    """
    return float(logsumexp(enumerate_joint(words, phi, alpha)[1]))


def exact_proportions(words: Ints, phi: Floats, alpha: Floats) -> Floats:
    """Return the posterior mean of theta, by averaging over every assignment.

    Parameters
    ----------
    words : ndarray of shape (N,)
        The document's terms.
    phi, alpha : ndarray of shape (K, V) and (K,)
        The topics, and the prior on the proportions.

    Returns
    -------
    ndarray of shape (K,)
    """
    z, log_joint = enumerate_joint(words, phi, alpha)
    mean_counts = softmax(log_joint) @ topic_counts(z, len(alpha))
    return (mean_counts + alpha) / (len(words) + alpha.sum())


def exact_completion(first: Ints, second: Ints, phi: Floats, alpha: Floats) -> float:
    """Score each half's tokens under the proportions that the other half suggests.

    Parameters
    ----------
    first, second : ndarray of shape (N_1,) and (N_2,)
        The terms of the two halves.
    phi, alpha : ndarray of shape (K, V) and (K,)
        The topics, and the prior on the proportions.

    Returns
    -------
    float
        The log probability of all the tokens.
    """
    total = 0.0
    for seen, scored in (first, second), (second, first):
        theta = exact_proportions(seen, phi, alpha)
        total += np.log(theta @ phi[:, scored]).sum()
    return total


def draw_rows(weights: Floats, rng: Generator) -> Ints:
    """Draw an index for each row, with probability proportional to its weight.

    Parameters
    ----------
    weights : ndarray of shape (n_rows, K)
        They are not negative, and need not sum to 1.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (n_rows,)
    """
    running_totals = weights.cumsum(axis=1)
    points = rng.random((len(weights), 1)) * running_totals[:, -1:]
    return (running_totals <= points).sum(axis=1)


def sweep(z: Ints, words: Ints, phi: Floats, alpha: Floats, rng: Generator) -> Ints:
    """Redraw each token's topic in turn, in every row of z.

    Parameters
    ----------
    z : ndarray of shape (n_rows, N)
        The assignments of each chain or particle.
    words : ndarray of shape (N,)
        The document's terms.
    phi, alpha : ndarray of shape (K, V) and (K,)
        The topics, and the prior on the proportions.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (n_rows, N)
        The new assignments.
    """
    z, rows = z.copy(), np.arange(len(z))
    n_k = topic_counts(z, len(alpha))
    for i, v in enumerate(words):
        n_k[rows, z[:, i]] -= 1
        z[:, i] = draw_rows((n_k + alpha) * phi[:, v], rng)
        n_k[rows, z[:, i]] += 1
    return z


def harmonic_mean(z: Ints, words: Ints, phi: Floats) -> float:
    """Estimate log p(w), badly, from rows of z that were drawn from the posterior.

    Parameters
    ----------
    z : ndarray of shape (n_rows, N)
        The assignments of each chain or particle.
    words : ndarray of shape (N,)
        The document's terms.
    phi : ndarray of shape (K, V)
        The topics.

    Returns
    -------
    float
    """
    log_likelihoods = np.log(phi[z, words]).sum(axis=1)
    return float(np.log(len(z)) - logsumexp(-log_likelihoods))


def left_to_right(
    words: Ints,
    phi: Floats,
    alpha: Floats,
    n_particles: int,
    rng: Generator,
    resample: bool = True,
) -> float:
    """Estimate log p(w) a token at a time. Without `resample` it is biased.

    Parameters
    ----------
    words : ndarray of shape (N,)
        The document's terms.
    phi, alpha : ndarray of shape (K, V) and (K,)
        The topics, and the prior on the proportions.
    n_particles : int
        The assignments followed side by side.
    rng : Generator
        The source of random numbers.
    resample : bool
        Whether to draw the particles again, by their weights, at each token.

    Returns
    -------
    float
    """
    z, total = np.zeros((n_particles, 0), dtype=int), 0.0
    for i, v in enumerate(words):
        z = sweep(z, words[:i], phi, alpha, rng)  # move
        joint = (topic_counts(z, len(alpha)) + alpha) / (i + alpha.sum()) * phi[:, v]
        weights = joint.sum(axis=1)  # predict
        total += np.log(weights.mean())
        if resample:
            parents = rng.choice(n_particles, n_particles, p=weights / weights.sum())
            z, joint = z[parents], joint[parents]
        z = np.column_stack([z, draw_rows(joint, rng)])  # extend
    return total
