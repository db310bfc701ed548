"""Genotypes as a corpus: an individual is a document, and an allele of a locus is a term."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmlib.arrays.limits import check_limits
from tmlib.corpus import Corpus


def check_alleles(genotypes: Any) -> NDArray[Any]:
    """Check an array of individuals x loci x ploidy, and mark masked alleles as missing."""
    alleles = np.asarray(genotypes)
    if alleles.ndim != 3 or alleles.size == 0 or alleles.dtype.kind not in "biuf":
        raise ValueError(
            "genotypes must be a non-empty array of integers, individuals x loci x ploidy, not of "
            f"shape {alleles.shape} and type {alleles.dtype}. For a diploid's counts g of one "
            "allele (an array of 0, 1 and 2, with NaN or a negative number for missing), give "
            "np.where(g[..., None] >= 0, g[..., None] > [0, 1], -1)."
        )
    check_limits(tokens=alleles.size)
    if np.ma.is_masked(genotypes):
        alleles = np.where(genotypes.mask, np.int8(-1), alleles)
    is_valid = alleles >= -1
    if alleles.dtype.kind == "f":
        is_valid &= (alleles < 2**53) & (alleles == np.floor(alleles))
    if not is_valid.all():
        where = np.unravel_index(is_valid.argmin(), alleles.shape)
        raise ValueError(
            f"Individual {where[0]}, locus {where[1]} has the allele {alleles[where]}. "
            "An allele must be a whole number from 0 up, or -1 if it is missing."
        )
    return alleles


def as_terms(
    alleles: NDArray[Any], loci: Sequence[str], metadata: pd.DataFrame | None = None
) -> tuple[Corpus, NDArray[np.int64]]:
    """Give the corpus, whose words read "locus=allele", and each term's locus."""
    if len(set(loci)) != alleles.shape[1] or len(loci) != alleles.shape[1]:
        raise ValueError(f"The {alleles.shape[1]:,} loci need a name each, and no two the same.")
    terms, vocabulary, sizes = np.empty(alleles.shape, np.int32), list[str](), []
    for locus, name in enumerate(loci):
        codes, which = np.unique(alleles[:, locus].ravel(), return_inverse=True)
        observed = codes[codes >= 0]  # -1 sorts first
        first = len(vocabulary) - (codes.size - observed.size)
        terms[:, locus] = (first + which).reshape(len(terms), -1)
        vocabulary += [f"{name}={int(code)}" for code in observed]
        sizes.append(observed.size)
    is_observed = alleles >= 0
    offsets = np.append(0, is_observed.sum(axis=(1, 2)).cumsum())
    corpus = Corpus(terms[is_observed], offsets, vocabulary or ["none observed"], metadata)
    return corpus, np.repeat(np.arange(len(loci)), sizes)
