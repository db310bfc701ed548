"""Dirichlet-multinomial regression (Mimno and McCallum, 2008), with its parameters sampled.

    log alpha_dk = x_d . lambda_k + the effects u_ck of document d's clusters

Draw q_d ~ Beta(alpha_d0, N_d), and the number of tables m_dk that n_dk customers fill in a Chinese
restaurant. Given those, the likelihood is that of a Poisson regression of m_dk with the exposure
-log q_d, which `tmlib.poisson` samples. `tmlib.reference.dmr` derives it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from tmlib import checks
from tmlib.dirichlet import Floats, Integers
from tmlib.kernels import covariates
from tmlib.models.doc_priors import DocumentPrior
from tmlib.models.grid import Blocks
from tmlib.models.grid_sampler import GridSampler
from tmlib.models.sampler import Sums
from tmlib.poisson import Clusters, Regressions

PRIOR_SD = 2.5
FIRST_CLUSTER_SD = 0.3
LOG_BOUNDS = np.log([2 * checks.SMALLEST_PRIOR, checks.LARGEST_PRIOR / 2])
# The effects' draws are thinned to fit in this many numbers, or in a few D x K tables.
EFFECT_NUMBERS, EFFECT_TABLES, MOST_EFFECT_DRAWS = 2**24, 8, 256


@dataclass(eq=False, kw_only=True)
class CovariatePrior(DocumentPrior):
    """Documents with the same covariates and clusters share a row, of which there are G.

    `alpha` is the centre of the intercepts' prior. It is every document's alpha for the first
    `n_waiting` sweeps, so that topics form before covariates or clusters can claim them.
    """

    rows: Floats  # G x P: the design times `standardiser`, the first column all ones
    standardiser: Floats  # P x P
    row_of: NDArray[np.intp]  # D
    cluster_of: NDArray[np.intp]  # G x L
    every: int = 1  # sweeps between draws
    n_waiting: int = 0
    prior_sd: float = PRIOR_SD
    n_sweeps: int = 0
    coef: Any = None  # P x K, for the columns of `rows`
    effects: Any = None  # C x K
    cluster_sd: Any = None  # L x K

    def attach(self, grid: Blocks) -> None:
        """Start where all documents have `alpha`, and check all that a kernel will rely on."""
        n_rows, n_columns = self.rows.shape
        is_sound = (
            self.row_of.shape == grid.doc_lengths.shape
            and 0 <= self.row_of.min() <= self.row_of.max() < n_rows == len(self.cluster_of)
            and np.allclose(self.rows[:, 0], 1)
            and self.cluster_of.shape[1] <= 2
            and 0 <= self.cluster_of.min(initial=0) <= self.cluster_of.max(initial=0) < 2 * n_rows
        )
        if not is_sound:
            raise ValueError("The covariates do not fit the documents.")
        checks.whole_number("every", self.every, 1)
        self.clusters, self.doc_lengths = Clusters(self.cluster_of), grid.doc_lengths
        self.prior_mean = np.outer(np.arange(n_columns) == 0, np.log(self.alpha))
        sizes = n_columns, self.clusters.size, self.cluster_of.shape[1]
        shapes = [(size, self.alpha.size) for size in sizes]
        if self.coef is None:
            self.coef, self.effects = self.prior_mean.copy(), np.zeros(shapes[1])
            self.cluster_sd = np.full(shapes[2], FIRST_CLUSTER_SD)
        if [self.coef.shape, self.effects.shape, self.cluster_sd.shape] != shapes:
            raise ValueError("The coefficients do not fit the covariates.")
        checks.numbers(
            "cluster_sd", self.cluster_sd.ravel(), self.cluster_sd.size, "topic", 0, np.inf
        )
        self._refresh()

    def n_bytes(self, n_draws: int) -> int:
        """Allow for the sums, the kept draws and the working tables of a step."""
        n_rows, n_columns = self.rows.shape
        n_clusters = int(self.cluster_of.max(initial=0))
        draws = 2 * n_draws * n_columns + min(
            n_draws * n_clusters, EFFECT_TABLES * self.row_of.size
        )
        numbers = 3 * self.row_of.size + 6 * (n_rows + n_clusters) + 3 * n_columns**2 + draws
        return 8 * numbers * self.alpha.size

    def by_document(self) -> Floats:
        """Give each document its row's alpha."""
        return self.row_alpha.take(self.row_of, axis=0)

    def for_new_documents(self) -> Floats:
        """Give the documents' mean alpha."""
        return (
            np.bincount(self.row_of, minlength=len(self.rows)) @ self.row_alpha / self.row_of.size
        )

    def log_prob(self, sampler: GridSampler) -> float:
        """Compute log p(z, lambda, u / sigma, sigma), with theta integrated out."""
        totals = self.row_alpha.sum(axis=1)[self.row_of]
        log_p = covariates.log_rising(self._counts(sampler), self.row_of, self.row_alpha)
        log_p -= np.sum(gammaln(totals + self.doc_lengths) - gammaln(totals))
        for values, sd in (
            (self.coef - self.prior_mean, self.prior_sd),
            (self.effects / self.cluster_sd[self.clusters.grouping_of], 1),
            (self.cluster_sd, self.prior_sd),
        ):
            log_p -= (np.sum((values / sd) ** 2) + values.size * np.log(2 * np.pi * sd**2)) / 2
        return float(log_p + self.cluster_sd.size * np.log(2))

    def draw(self, sampler: GridSampler) -> bool:
        """Draw the tables and exposures, and given them move every parameter."""
        self.n_sweeps += 1
        if self.n_sweeps <= self.n_waiting or self.n_sweeps % self.every:
            return False
        self.move(self._counts(sampler), sampler.rng)
        return True

    def move(self, n_dk: NDArray[Any], rng: np.random.Generator) -> None:
        """Take one step that leaves the parameters' posterior, given n_dk, as it is."""
        tables, counter = np.zeros_like(self.row_alpha), rng.integers(2**64, dtype=np.uint64)
        covariates.count_tables(n_dk, self.row_of, self.row_alpha, counter, tables)
        data = self.rows, self.clusters, tables, self._exposure(rng)
        parameters = self.coef, self.effects, self.cluster_sd
        Regressions(*data, self.prior_mean, self.prior_sd, *parameters).move(rng)
        self._refresh()

    def draws(self) -> dict[str, Floats]:
        """Give the coefficients of the design's own columns, K x P, and the effects' spread."""
        return {"coef": (self.standardiser @ self.coef).T, "cluster_sd": self.cluster_sd}

    def add_to(self, sums: Sums, sampler: GridSampler, n_states: int) -> None:
        """Add up theta and the effects, and keep the effects of evenly spaced states."""
        if not n_states:
            shapes = self.sum_shapes(self.row_of.size)
            sums |= {name: np.zeros(shape) for name, shape in shapes.items()} | {"kept": []}
        covariates.add_proportions(self._counts(sampler), self.row_of, self.row_alpha, sums["docs"])
        sums["effects"] += self.effects
        if n_states % (spacing := self.spacing(n_states + 1)) == 0:
            is_full = spacing > self.spacing(n_states)
            sums["kept"] = [*sums["kept"][:: 1 + is_full], self.effects.astype(np.float32)]

    def spacing(self, n_states: int) -> int:
        """Give the least power of two by which to thin so many states' effects."""
        room = max(EFFECT_NUMBERS, EFFECT_TABLES * self.row_of.size * self.alpha.size)
        most = min(MOST_EFFECT_DRAWS, room // max(self.effects.size, 1) // 2 * 2)
        return 1 << (max(n_states - 1, 0) // most).bit_length()

    def sum_shapes(self, n_docs: int) -> dict[str, tuple[int, ...]]:
        """Give the shapes of what `add_to` adds up."""
        return super().sum_shapes(n_docs) | {"effects": self.effects.shape}

    def proportions(self, sums: Sums, n_states: int, doc_lengths: Integers) -> Floats:
        """Average the states' posterior means of theta, D x K."""
        return sums["docs"] / n_states

    def _refresh(self) -> None:
        self.row_alpha = bounded_exp(self.rows @ self.coef + self.clusters.spread(self.effects))

    def _counts(self, sampler: GridSampler) -> NDArray[np.int32]:
        sampler.add_docs(n_dk := np.zeros((self.row_of.size, self.alpha.size), np.int32))
        return n_dk

    def _exposure(self, rng: np.random.Generator) -> Floats:
        """Add up -log q_d for each row. It is drawn as a logarithm, since q_d may underflow."""
        rows = self.row_of[has_tokens := self.doc_lengths > 0]
        totals = self.row_alpha.sum(axis=1)[rows]
        log_gamma = np.log(rng.gamma(totals + 1)) - rng.standard_exponential(rows.size) / totals
        log_odds = np.log(rng.gamma(self.doc_lengths[has_tokens])) - log_gamma
        return np.bincount(rows, np.logaddexp(0, log_odds), len(self.rows))


def bounded_exp(log_alpha: Floats) -> Floats:
    """Give alpha, in place of its logarithm and within the range that the kernels can hold."""
    return np.exp(np.clip(log_alpha, *LOG_BOUNDS, out=log_alpha), out=log_alpha)
