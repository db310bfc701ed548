"""Genotypes drawn from the admixture model, with the truth that produced them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tmlib import checks
from tmlib.arrays.limits import check_limits
from tmlib.synthetic.documents import RandomState, draw_dirichlet


@dataclass(frozen=True, eq=False)
class GenotypeSimulation:
    """Simulated genotypes and their hidden variables.

    Attributes
    ----------
    genotypes : ndarray of shape (n_individuals, n_loci, ploidy)
        Alleles are numbered from 0, and -1 is missing.
    ancestry : ndarray of shape (n_individuals, n_populations)
        The true proportions.
    frequencies : ndarray of shape (n_populations, n_loci, n_alleles)
        The true frequencies of the alleles.
    origins : ndarray of shape (n_individuals, n_loci, ploidy)
        The population of each copy.
    """

    genotypes: NDArray[np.int32]
    ancestry: NDArray[np.float64]
    frequencies: NDArray[np.float64]
    origins: NDArray[np.int32]


def admixture(
    n_individuals: int = 200,
    n_loci: int = 50,
    n_populations: int = 3,
    n_alleles: int = 8,
    *,
    alpha: ArrayLike = 0.2,
    beta: ArrayLike = 1.0,
    ploidy: int = 2,
    missing: float = 0.0,
    random_state: RandomState = 0,
) -> GenotypeSimulation:
    """Simulate the model of Pritchard, Stephens and Donnelly (2000).

    Parameters
    ----------
    n_individuals, n_loci, n_populations, n_alleles : int
        The sizes. Every locus has the same number of alleles.
    alpha : float or array-like of shape (n_populations,)
        The prior on ancestry, for each population.
    beta : float or array-like of shape (n_alleles,)
        The prior on frequencies, for each allele: the larger it is, the more alike the populations
        are.
    ploidy : int
        An individual's copies of each locus.
    missing : float
        The probability that an individual's genotype at a locus is lost.
    random_state : int, Generator or None
        The seed. With None, every call gives a new result.

    Returns
    -------
    GenotypeSimulation
    """
    checks.sizes(n_individuals=n_individuals, n_loci=n_loci, n_populations=n_populations)
    checks.sizes(n_alleles=n_alleles, ploidy=ploidy)
    check_limits(tokens=int(n_individuals) * int(n_loci) * int(ploidy))
    checks.number("missing", missing, 0, 1)
    rng, shape = np.random.default_rng(random_state), (n_individuals, n_loci, ploidy)
    ancestry = draw_dirichlet("alpha", alpha, (n_individuals, n_populations), rng)
    frequencies = draw_dirichlet("beta", beta, (n_populations * n_loci, n_alleles), rng)
    frequencies = frequencies.reshape(n_populations, n_loci, n_alleles)
    # A draw is the number of running totals that a uniform number exceeds.
    origins, uniform = np.zeros(shape, np.int32), rng.random(shape)
    for total in ancestry.cumsum(axis=1).T[:-1]:
        origins += uniform > total[:, None, None]
    genotypes, uniform = np.zeros(shape, np.int32), rng.random(shape)
    for total in np.moveaxis(frequencies.cumsum(axis=2), 2, 0)[:-1]:
        genotypes += uniform > total[origins, np.arange(n_loci)[:, None]]
    genotypes[rng.random(shape[:2]) < missing] = -1
    return GenotypeSimulation(genotypes, ancestry, frequencies, origins)
