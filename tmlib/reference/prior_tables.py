"""LDA in which each document has its own alpha, and each topic its own beta.

So the priors are tables: `alpha` is D x K and `beta` is K x V. Covariates give the first kind, and
seed words the second. The other arguments are those of `tmlib.reference.lda`.
"""

from tmlib.reference import lda
from tmlib.reference.lda import Floats, Ints


def log_joint(z: Ints, docs: Ints, words: Ints, alpha: Floats, beta: Floats) -> float:
    """Return log p(w, z).

    Parameters
    ----------
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    alpha, beta : ndarray of shape (D, K) and (K, V)
        Each document's prior, and each topic's.

    Returns
    -------
    float
    """
    n_dk, n_kv = lda.count_tables(z, docs, words, len(beta), beta.shape[1], n_docs=len(alpha))
    return lda.log_p_words(n_kv, beta) + lda.log_p_topics(n_dk, alpha)


def conditional(i: int, z: Ints, docs: Ints, words: Ints, alpha: Floats, beta: Floats) -> Floats:
    """Return p(z_i = k | the other assignments, w) for every topic k.

    Parameters
    ----------
    i : int
        The token.
    z, docs, words : ndarray of shape (N,)
        Each token's topic, document and term.
    alpha, beta : ndarray of shape (D, K) and (K, V)
        Each document's prior, and each topic's.

    Returns
    -------
    ndarray of shape (K,)
    """
    n_dk, n_kv = lda.count_tables(z, docs, words, len(beta), beta.shape[1], n_docs=len(alpha))
    d, v = docs[i], words[i]
    n_dk[d, z[i]] -= 1
    n_kv[z[i], v] -= 1
    weights = (n_dk[d] + alpha[d]) * (n_kv[:, v] + beta[:, v]) / (n_kv + beta).sum(axis=1)
    return weights / weights.sum()
