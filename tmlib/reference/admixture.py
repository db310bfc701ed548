"""The admixture model, which is LDA with a separate distribution for each group of terms.

The notation is that of `lda`. A document is an individual, a topic a population, and a token one
copy of a locus. Term v is an allele, and `groups[v]` is its locus.
"""

import numpy as np

from tmlib.reference.lda import Floats, Ints, count_tables, draw, log_p_topics, log_p_words


def log_joint(z: Ints, docs: Ints, words: Ints, groups: Ints, alpha: Floats, beta: Floats) -> float:
    """Return log p(w, z): one Dirichlet-multinomial for each topic and group.

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    groups : ndarray of shape (V,)
        Each term's group.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    float
    """
    n_dk, n_kv = count_tables(z, docs, words, len(alpha), len(beta))
    members = [groups == g for g in np.unique(groups)]
    by_group = [log_p_words(n_kv[:, terms], beta[terms]) for terms in members]
    return sum(by_group) + log_p_topics(n_dk, alpha)


def topic_weights(
    d: int, v: int, n_dk: Ints, n_kv: Ints, groups: Ints, alpha: Floats, beta: Floats
) -> Floats:
    """Weigh the topics for term v in document d. The counts must omit that token.

    Parameters
    ----------
    d, v : int
        The token's document and term.
    n_dk, n_kv : ndarray of shape (D, K) and (K, V)
        The counts of tokens by document and topic, and by topic and term.
    groups : ndarray of shape (V,)
        Each term's group.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    ndarray of shape (K,)
    """
    rivals = groups == groups[v]
    normaliser = n_kv[:, rivals].sum(axis=1) + beta[rivals].sum()
    return (n_dk[d] + alpha) * (n_kv[:, v] + beta[v]) / normaliser


def conditional(
    i: int, z: Ints, docs: Ints, words: Ints, groups: Ints, alpha: Floats, beta: Floats
) -> Floats:
    """Return p(z_i = k | the other assignments, w) for every topic k.

    Parameters
    ----------
    i : int
        The token.
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    groups : ndarray of shape (V,)
        Each term's group.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.

    Returns
    -------
    ndarray of shape (K,)
    """
    n_dk, n_kv = count_tables(z, docs, words, len(alpha), len(beta))
    n_dk[docs[i], z[i]] -= 1
    n_kv[z[i], words[i]] -= 1
    weights = topic_weights(docs[i], words[i], n_dk, n_kv, groups, alpha, beta)
    return weights / weights.sum()


def sweep(
    z: Ints,
    docs: Ints,
    words: Ints,
    groups: Ints,
    alpha: Floats,
    beta: Floats,
    rng: np.random.Generator,
) -> Ints:
    """Redraw each token's topic in turn, and return the new assignments.

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    groups : ndarray of shape (V,)
        Each term's group.
    alpha, beta : ndarray of shape (K,) and (V,)
        The priors on the proportions and on the topics.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    ndarray of shape (N,)
    """
    z = z.copy()
    n_dk, n_kv = count_tables(z, docs, words, len(alpha), len(beta))
    for i, (d, v, old) in enumerate(zip(docs, words, z, strict=True)):
        n_dk[d, old] -= 1
        n_kv[old, v] -= 1
        z[i] = new = draw(topic_weights(d, v, n_dk, n_kv, groups, alpha, beta), rng)
        n_dk[d, new] += 1
        n_kv[new, v] += 1
    return z


def log_p_alpha(alpha: float, n_dk: Ints, alpha_max: float) -> float:
    """Return log p(alpha | z) plus a constant, for a prior uniform up to alpha_max.

    Parameters
    ----------
    alpha : float
        The value that all K components share.
    n_dk : ndarray of shape (D, K)
        The counts of tokens by document and topic.
    alpha_max : float
        The upper end of alpha's prior.

    Returns
    -------
    float
    """
    if not 0 < alpha <= alpha_max:
        return -np.inf
    return log_p_topics(n_dk, np.full(n_dk.shape[1], alpha))


def update_alpha(
    alpha: float, n_dk: Ints, alpha_max: float, step: float, rng: np.random.Generator
) -> float:
    """Make one Metropolis move: a random walk on log(alpha).

    Parameters
    ----------
    alpha : float
        The value that all K components share.
    n_dk : ndarray of shape (D, K)
        The counts of tokens by document and topic.
    alpha_max : float
        The upper end of alpha's prior.
    step : float
        The standard deviation of the walk.
    rng : Generator
        The source of random numbers.

    Returns
    -------
    float
        The next alpha.
    """
    proposal = alpha * np.exp(step * rng.standard_normal())
    old, new = (log_p_alpha(a, n_dk, alpha_max) for a in (alpha, proposal))
    log_ratio = new - old + np.log(proposal / alpha)  # the proposal is not symmetric
    return proposal if np.log(rng.random()) < log_ratio else alpha
