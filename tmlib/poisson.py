"""Exact Markov steps for K Poisson regressions with random effects, side by side.

    count_gk ~ Poisson(exposure_g exp(x_g . lambda_k + the effects u_ck of row g's clusters))

Each step follows Hamiltonian dynamics for a moment, and ends in a Metropolis test. A Poisson
likelihood's curvature is its rate, and the counts estimate that. So they make a mass matrix that
needs no tuning, and that does not depend on what the step moves.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tmlib.dirichlet import Floats
from tmlib.kernels.covariates import information

# A path tends to end on the far side of the mode. The counts were drawn given the old parameters,
# and would otherwise hold the new ones near them.
N_LEAPS = 4
SHORTEST_LEAP, LONGEST_LEAP = 0.5, 0.85  # in standard deviations


class Clusters:
    """Up to two groupings of G rows, the second of whole clusters of the first.

    `of_row` is G x L. Clusters are numbered from 0 to C - 1, one grouping after the other.
    """

    def __init__(self, of_row: NDArray[np.intp]) -> None:
        self.of_row, (n_rows, n_groupings) = of_row, of_row.shape
        edges = [0, *(of_row.max(axis=0) + 1)]
        self.groupings, self.size = [slice(*pair) for pair in pairwise(edges)], int(edges[-1])
        self.grouping_of = np.repeat(np.arange(n_groupings), np.diff(edges))
        rows = np.repeat(np.arange(n_rows), n_groupings)
        self.members = csr_array((np.ones(rows.size), (of_row.ravel(), rows)), (self.size, n_rows))
        self.finest = of_row[:, 0].copy() if n_groupings else np.full(n_rows, -1)
        self.parent = np.full(self.size, -1)
        if n_groupings == 2:
            self.parent[self.finest] = of_row[:, 1]
        inner = np.flatnonzero(self.parent >= 0)
        pairs = self.parent[inner], inner
        self.children = csr_array((np.ones(inner.size), pairs), (self.size, self.size))

    def spread(self, effects: Floats) -> Any:
        """Add up the effects of each row's clusters: from C x K to G x K, or 0 if there is none."""
        return sum(effects.take(column, axis=0) for column in self.of_row.T)

    def solver(self, weight: Floats, variance: Floats) -> Callable[[Floats], Floats]:
        """Invert the effects' precision, given each cluster's total weight and prior variance."""
        own = 1 / (weight + 1 / variance)
        if len(self.groupings) == 1:
            return lambda pull: own * pull
        inner, outer = self.groupings
        share = weight * own
        above = 1 / (self.children @ (share / variance) + 1 / variance)

        def solve(pull: Floats) -> Floats:
            effects = above * (pull - self.children @ (share * pull))
            effects[inner] = (own * pull)[inner] - share[inner] * effects[self.parent[inner]]
            return effects

        return solve


def hamiltonian_move(
    density: Callable[[Floats], tuple[Floats, Floats]], shape: Any, rng: np.random.Generator
) -> Floats:
    """Move many independent points from 0, under densities that are roughly standard normal.

    The first axis of `shape` holds one point's coordinates. `density` gives the logarithm and its
    gradient. A move that is refused is 0.
    """
    # Leaps of random length keep out of cycles, and now and then a short one escapes a steep place.
    leap = rng.uniform(SHORTEST_LEAP, LONGEST_LEAP, shape[1:])
    leap *= np.minimum(1, 10 * rng.random(shape[1:])) ** 2 / max(1, shape[0] / 10) ** 0.25
    position, momentum = np.zeros(shape), rng.standard_normal(shape)
    with np.errstate(over="ignore", invalid="ignore"):  # such a move is refused
        log_density, gradient = density(position)
        before = log_density - (momentum**2).sum(axis=0) / 2
        for _ in range(N_LEAPS):
            momentum += leap / 2 * gradient
            position += leap * momentum
            log_density, gradient = density(position)
            momentum += leap / 2 * gradient
        after = log_density - (momentum**2).sum(axis=0) / 2
        return np.where(rng.standard_exponential(shape[1:]) > before - after, position, 0)


@dataclass(eq=False)
class Regressions:
    """The data, the priors and the parameters. Each `move_` changes the parameters in place."""

    rows: Floats  # G x P, the first column all ones
    clusters: Clusters
    counts: Floats  # G x K
    exposure: Floats  # G
    prior_mean: Floats  # P x K
    prior_sd: float  # of a coefficient; and cluster_sd is half-normal with this scale
    coef: Floats  # P x K
    effects: Floats  # C x K
    cluster_sd: Floats  # L x K

    def move(self, rng: np.random.Generator) -> None:
        """Move every parameter once."""
        self.move_coefficients(rng)
        for number, grouping in enumerate(self.clusters.groupings):
            expected = self.clusters.members @ self.rates(self.log_rates())
            expected = expected[grouping] / np.exp(self.effects[grouping])  # without this effect
            data = self.cluster_counts[grouping], expected
            move_effects(*data, self.effects[grouping], self.cluster_sd[number], rng)
            stretch_effects(
                *data, self.effects[grouping], self.cluster_sd[number], self.prior_sd, rng
            )
            move_sd(self.effects[grouping], self.cluster_sd[number], self.prior_sd, rng)
        if len(self.clusters.groupings) == 2:
            self.trade_effects(rng)

    @cached_property
    def cluster_counts(self) -> Floats:
        """Each cluster's total count, C x K."""
        return self.clusters.members @ self.counts

    def log_rates(self) -> Floats:
        """Give each row's linear predictor, G x K."""
        return self.rows @ self.coef + self.clusters.spread(self.effects)

    def rates(self, log_rates: Floats) -> Floats:
        """Give each row's expected counts, G x K."""
        rates = np.exp(log_rates)
        rates *= self.exposure[:, None]
        return rates

    def move_coefficients(self, rng: np.random.Generator) -> None:
        """Move each topic's coefficients together, while the effects make room for them.

        If a covariate is constant within clusters, the data fix only the sum of its part and the
        cluster's effect. So the effects shift as their Gaussian posterior mean would. The shift is
        linear in the coefficients, and so it needs no Jacobian.
        """
        X, counts, clusters = self.rows, self.counts, self.clusters
        variance = self.cluster_sd[clusters.grouping_of] ** 2
        root, start = self.posterior_root(variance), self.log_rates()
        solve = clusters.solver(self.cluster_counts, variance) if clusters.size else None

        def follow(position: Floats) -> tuple[Floats, Floats, Floats]:
            step, effects = np.einsum("kij,jk->ik", root, position), self.effects
            change = X @ step
            if solve:
                shift = solve(clusters.members @ (counts * change))
                change, effects = change - clusters.spread(shift), effects - shift
            return self.coef + step, effects, change

        def density(position: Floats) -> tuple[Floats, Floats]:
            coef, effects, change = follow(position)
            rates, pull = self.rates(start + change), (coef - self.prior_mean) / self.prior_sd**2
            log_density = np.einsum("gk,gk->k", counts, change) - np.einsum("gk->k", rates)
            log_density -= (pull * (coef - self.prior_mean)).sum(axis=0) / 2
            residuals = np.subtract(counts, rates, out=rates)
            if solve:
                log_density -= (effects**2 / variance).sum(axis=0) / 2
                slope = clusters.members @ residuals - effects / variance
                residuals -= counts * clusters.spread(solve(slope))
            return log_density, np.einsum("kij,ik->jk", root, X.T @ residuals - pull)

        self.coef[:], self.effects[:], _ = follow(hamiltonian_move(density, self.coef.shape, rng))

    def posterior_root(self, variance: Floats) -> Floats:
        """Give K matrices that turn standard normals into the coefficients' rough posterior."""
        (n_columns, n_topics), clusters = self.coef.shape, self.clusters
        precision = np.tile(np.eye(n_columns) / self.prior_sd**2, (n_topics, 1, 1))
        work = np.empty((clusters.size, n_columns))
        layout = clusters.finest, clusters.parent, variance
        information(self.rows, self.counts, *layout, work, precision)
        return np.linalg.inv(np.linalg.cholesky(precision)).mT

    def trade_effects(self, rng: np.random.Generator) -> None:
        """Draw an amount to pass from inner clusters to their parent. No rate changes."""
        (inner, outer), children = self.clusters.groupings, self.clusters.children
        inner_var, outer_var = self.cluster_sd**2
        precision = children.sum(axis=1)[outer, None] / inner_var + 1 / outer_var
        pull = (children @ self.effects)[outer] / inner_var - self.effects[outer] / outer_var
        amount = rng.normal(pull / precision, precision**-0.5)
        self.effects[outer] += amount
        self.effects[inner] -= amount[self.clusters.parent[inner] - outer.start]


def move_effects(
    counts: Floats, expected: Floats, effects: Floats, sd: Floats, rng: np.random.Generator
) -> None:
    """Move each effect of one grouping on its own, given its cluster's totals."""
    scale = 1 / np.sqrt(counts + 1 / sd**2)

    def density(position: Floats) -> tuple[Floats, Floats]:
        u = effects + scale * position[0]
        rates, pull = expected * np.exp(u), u / sd**2
        return (counts - pull / 2) * u - rates, scale * (counts - rates - pull)

    effects += scale * hamiltonian_move(density, (1, *effects.shape), rng)[0]


def stretch_effects(
    counts: Floats,
    expected: Floats,
    effects: Floats,
    sd: Floats,
    prior_sd: float,
    rng: np.random.Generator,
) -> None:
    """Move the standard deviation and the effects in proportion: quick where `move_sd` is slow."""
    standard = effects / sd
    scale = 1 / np.sqrt((counts * standard**2).sum(axis=0) + 1 / prior_sd**2)
    observed = (counts * standard).sum(axis=0)

    def density(position: Floats) -> tuple[Floats, Floats]:
        s = sd + scale * position[0]
        rates, pull = expected * np.exp(s * standard), s / prior_sd**2
        log_density = (observed - pull / 2) * s - rates.sum(axis=0)
        return log_density, scale * (observed - pull - (rates * standard).sum(axis=0))

    signed = sd + scale * hamiltonian_move(density, (1, sd.size), rng)[0]
    effects[:], sd[:] = signed * standard, np.abs(signed)


def move_sd(effects: Floats, sd: Floats, prior_sd: float, rng: np.random.Generator) -> None:
    """Propose from the conditional under a flat prior, and accept by the ratio of the priors."""
    proposal = np.sqrt((effects**2).sum(axis=0) / rng.chisquare(len(effects) - 1, sd.size))
    is_accepted = rng.standard_exponential(sd.size) > (proposal**2 - sd**2) / (2 * prior_sd**2)
    sd[is_accepted] = proposal[is_accepted]
