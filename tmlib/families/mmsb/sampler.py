"""The state of the blockmodel's sampler, its start, and the step that advances it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.utils.extmath import randomized_svd
lazy from sklearn.cluster import KMeans

from tmlib import dirichlet, priors
from tmlib.dirichlet import Floats
from tmlib.families.mmsb.network import Network
from tmlib.kernels.mmsb import State, count_roles, move_nodes, resample_pairs
from tmlib.kernels.threads import ForEach
from tmlib.models.chain import Draws
from tmlib.models.sampler import Sampler, Sums

N_PROPOSALS = 10  # Metropolis steps in each node move
WORK_PER_ROUND = 2 * 10**8  # multiplications: about a tenth of a second


def spectral_groups(network: Network, n_groups: int, rng: np.random.Generator) -> NDArray[Any]:
    """Cluster nodes that link alike, after Qin and Rohe (2013)."""
    links = sparse.csr_array(network.links == 1, dtype=float)
    n_groups, seed = min(n_groups, links.shape[0]), int(rng.integers(2**32))
    extra = max(links.sum() / links.shape[0], 1)  # keeps nodes with few links from dominating
    scaled = links * (links.sum(axis=1)[:, None] + extra) ** -0.5
    scaled = scaled * (links.sum(axis=0) + extra) ** -0.5
    left, sizes, right = randomized_svd(scaled.tocsr(), n_groups, n_iter=15, random_state=seed)
    points = np.hstack([left * sizes, right.T * sizes])
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-6
    points += rng.normal(0, 1e-4, points.shape)  # the seed breaks ties, and rounding does not
    return KMeans(n_groups, n_init=10, random_state=seed).fit_predict(points)


class RoleSampler(Sampler):
    """Roles, counts and priors. `block_prior[y, g, h]` is the pseudo-count of outcome y."""

    def __init__(
        self,
        network: Network,
        roles: NDArray[np.uint8],
        alpha: float,
        learns_alpha: bool,
        block_prior: Floats,
        node_moves: bool,
        rng: np.random.Generator,
    ) -> None:
        self.alpha, self.block_prior, self.rng = alpha, block_prior, rng
        self.network, self.learns_alpha, self.node_moves = network, learns_alpha, node_moves
        n_nodes, self.n_groups = len(network.links), block_prior.shape[1]
        n_ik = np.zeros((n_nodes, self.n_groups), np.int64)
        m_ygh = np.zeros(block_prior.shape, np.int64)
        self.tables = State(network.each_pair_once(), roles, n_ik, m_ygh, not network.directed)
        count_roles(self.tables)
        work_per_row = (n_nodes + 4 * N_PROPOSALS) * (self.n_groups**2 + 100)
        self.n_rows = max(WORK_PER_ROUND // work_per_row, 1)
        self.n_rounds = len(range(0, n_nodes, self.n_rows))

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "links": self.network.links,
            "roles": self.tables.roles,
            "learns_alpha": self.learns_alpha,
            "block_prior": self.block_prior,
            "node_moves": self.node_moves,
        }

    def assignments(self) -> NDArray[np.int32]:
        return self.tables.roles[self.tables.links >= 0].astype(np.int32)

    def compile(self) -> None:
        unused = np.random.default_rng(0)
        self._move_nodes(0, 0, unused)
        self._resample_pairs(0, 0, unused)

    def log_joint(self) -> float:
        """Compute log p(y, z), with memberships and blocks integrated out."""
        alpha = np.full(self.n_groups, self.alpha)
        roles = dirichlet.log_marginal_sequence(self.tables.n_ik, alpha)
        blocks = dirichlet.log_marginal_sequence(self.tables.m_ygh.T, self.block_prior.T)
        return float(roles.sum() + (np.triu(blocks) if self.tables.tied else blocks).sum())

    def learn_priors(self) -> None:
        if self.learns_alpha:  # it is symmetric, as LDA's beta is
            self.alpha = priors.learn_beta(self.tables.n_ik, self.alpha, priors.LEARN_STEPS)

    def add_to(self, sums: Sums, n_states: int) -> None:
        """Keep this state's posterior means, with its groups matched to the earlier states'."""
        theta = dirichlet.mean(self.tables.n_ik + self.alpha)
        phi = dirichlet.mean((self.tables.m_ygh + self.block_prior).T).T[1]
        if n_states:
            overlap = sums["theta"].total.T @ theta
            order = linear_sum_assignment(overlap, maximize=True)[1]
            theta, phi = theta[:, order], phi[np.ix_(order, order)]
        for name, value in ("theta", theta), ("phi", phi):
            sums.setdefault(name, Draws(value.shape)).append(value)

    def mean(self, name: str, sums: Sums, n_states: int) -> Floats:
        states = sums["theta" if name.startswith("membership") else "phi"]
        return states.values if name.endswith("samples_") else states.mean

    def restore_sums(self, sums: Sums) -> Sums:
        firsts = super().restore_sums({name: states[:1] for name, states in sums.items()})
        if len(sums["theta"]) != len(sums["phi"]):
            raise ValueError("the memberships and the blocks differ in number")
        return {name: Draws(first.shape[1:], sums[name]) for name, first in firsts.items()}

    def _run_round(self, for_each: ForEach) -> None:
        first = self.next_round * self.n_rows
        last = min(first + self.n_rows, len(self.tables.links))
        if self.node_moves and self.n_groups > 1:
            self._move_nodes(first, last, self.rng)
        self._resample_pairs(first, last, self.rng)

    def _move_nodes(self, first: int, last: int, rng: np.random.Generator) -> None:
        """Draw phi and these nodes' theta given the roles, use them, and forget them again."""
        theta = np.exp(dirichlet.sample_log(self.tables.n_ik[first:last] + self.alpha, rng))
        chance = np.exp(dirichlet.sample_log((self.tables.m_ygh + self.block_prior).T, rng)).T
        if self.tables.tied:
            chance = np.triu(chance) + np.triu(chance, 1).mT
        by_kind = np.ascontiguousarray(np.vstack([*chance.mT, *chance]))  # sending, then receiving
        splits = rng.beta(self.alpha, self.alpha, (last - first, N_PROPOSALS))
        counter = rng.integers(2**64, dtype=np.uint64)
        work = np.empty(len(by_kind)), np.empty_like(by_kind)
        move_nodes(self.tables, first, theta, splits, by_kind, counter, *work)

    def _resample_pairs(self, first: int, last: int, rng: np.random.Generator) -> None:
        counter = rng.integers(2**64, dtype=np.uint64)
        work = np.empty_like(self.block_prior), np.empty((self.n_groups + 1, self.n_groups))
        resample_pairs(self.tables, first, last, self.alpha, self.block_prior, counter, *work)
