"""The mixed-membership stochastic blockmodel."""

import warnings
from dataclasses import field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from tmlib import checks
from tmlib.dirichlet import Floats
from tmlib.families.mmsb.network import UNOBSERVED, Network, locate, read_network
from tmlib.families.mmsb.sampler import RoleSampler, spectral_groups
from tmlib.kernels.mmsb import MAX_GROUPS
from tmlib.models.base import Averaged, File, Fitted, Model, Sampled, family
from tmlib.models.turns import fits

INITIAL_ALPHA = 0.1


@family
class MMSB(Sampled, Model):
    """The mixed-membership stochastic blockmodel of Airoldi et al. (2008), by collapsed Gibbs.

    Each of D nodes has shares in K groups. In each pair both nodes take a role, a group drawn
    from their shares, and the two roles set the probability of a link. The chain targets the
    exact posterior over roles, given alpha.

    A sweep visits every pair, linked or not, so time and memory grow with D squared.
    **The limit is 5,000 nodes.**

    Parameters
    ----------
    n_groups : int
        The number of groups, K, from 1 to 256.
    n_iter : int
        The number of sweeps, burn-in included.
    n_jobs : int
        The most threads to use, as for every model. This sampler uses one.
    random_state, progress, burn_in, thin, trace_every : optional
        As in `LDA`.
    alpha : "auto" or float
        The symmetric prior on a node's memberships, for each group. "auto" learns it after every
        tenth sweep of burn-in, from that one state: on a small network it varies widely by seed.
    within, between : pair of floats
        The Beta prior on the probability of a link within a group, and between two groups: as
        imagined numbers of (links, non-links).
    directed : "auto" or bool
        "auto" follows a graph's own kind, and takes a matrix as undirected if it is symmetric.
        False refuses a network that is not symmetric.
    init : "spectral" or "random"
        Start each node wholly in its spectral cluster, or draw all roles uniformly. A chain can
        stay long near its start, so compare the two.
    node_moves : bool
        Whether a sweep also redraws all of each node's roles at once. That leaves the target as
        it is. Without it we have the textbook sampler, which mixes far more slowly.

    Attributes
    ----------
    nodes_ : pandas Index
        The nodes' names, in the order given; 0 to D - 1 for a plain matrix. A model file keeps
        text, numbers and tuples of them, and turns any other name into text.
    directed_ : bool
        How the network was read.
    alpha_ : float
        The prior in use.
    burn_in_ : int
        The value in use.

    Examples
    --------
    >>> from tmlib import MMSB, synthetic
    >>> model = MMSB(3, random_state=0).fit(synthetic.network(40).adjacency)
    >>> model.membership_.shape
    (40, 3)
    """

    n_groups: int = field(default=3, kw_only=False)
    alpha: float | str = "auto"
    within: ArrayLike = (1.0, 1.0)
    between: ArrayLike = (1.0, 1.0)
    directed: bool | str = "auto"
    init: str = "spectral"
    node_moves: bool = True

    nodes_ = Fitted("D", doc="The nodes' D names, as a pandas Index.")
    membership_ = Averaged("D", "K", doc="D x K: the posterior mean of theta. Rows sum to 1.")
    block_probs_ = Averaged(
        "K", "K", doc="K x K: the posterior mean probability of a link from role to role."
    )
    membership_samples_ = Averaged(
        *"SDK", doc="S x D x K: theta's mean in each averaged state, with the groups matched."
    )
    block_probs_samples_ = Averaged(*"SKK", doc="S x K x K: likewise for the block probabilities.")

    @fits
    def fit(
        self,
        adjacency: Any,
        y: Any = None,
        *,
        held_out: Any = None,
        assignments: ArrayLike | None = None,
        checkpoint: File | None = None,
        checkpoint_every: int = 100,
    ) -> Self:
        """Start a chain, and run it for `n_iter` sweeps.

        Parameters
        ----------
        adjacency : array-like of shape (D, D), or a networkx graph
            Dense, sparse or a DataFrame, whose columns are matched to its rows by name. Entry
            (i, j) is 1 if node i links to node j, 0 if not, and NaN if that is unobserved. Other
            values are refused. Any edge of a graph is one link, with a warning if there are weights
            or parallel edges. The model has no self-links, so the diagonal is ignored.
        y : None
            Ignored.
        held_out : DataFrame or list of (source, target), optional
            More pairs to take as unobserved, by their nodes' names, as from `sample_pairs`. In an
            undirected network a pair is hidden in both orders.
        assignments : array-like of int of shape (n_pairs, 2), optional
            The first roles, laid out as `assignments_`, in place of `init`.
        checkpoint, checkpoint_every : optional
            A file to save the model to as it runs, and how often, as for `resume`.

        Returns
        -------
        self
            The fitted model.
        """
        n_groups = checks.whole_number("n_groups", self.n_groups, 1, MAX_GROUPS)
        auto = checks.is_auto(self.alpha)
        schedule, rng = self._schedule(), checks.seed(self.random_state)
        alpha = checks.number("alpha", INITIAL_ALPHA if auto else self.alpha)
        within, between = (
            checks.prior(name, getattr(self, name), 2, "kind of pair")[::-1, None, None]
            for name in ("within", "between")
        )
        block_prior = np.where(np.eye(n_groups), within, between).copy()
        node_moves = checks.flag("node_moves", self.node_moves)
        checks.either("init", self.init, "spectral", "random")
        if np.ndim(y) > 1:
            raise ValueError("The second argument, y, is ignored. To hide pairs, use held_out=.")
        network = read_network(adjacency, self.directed, held_out)
        if (network.links == UNOBSERVED).all():
            raise ValueError("There is nothing to fit: no pair is observed.")
        if network.links.all() and (network.links == UNOBSERVED).sum() > len(network.nodes):
            warnings.warn("Only links are observed. For no link write 0, not NaN.", stacklevel=3)

        roles = self._first_roles(network, n_groups, assignments, rng)
        sampler = RoleSampler(network, roles, alpha, auto, block_prior, node_moves, rng)
        self._begin_chain(sampler, schedule)
        self.nodes_, self.directed_, self.alpha_ = network.nodes, network.directed, alpha
        return self._run(None, checkpoint, checkpoint_every)

    def predict_proba(self, pairs: Any = None) -> Floats:
        """Give the probability of a link.

        For a pair that the fit observed, this is the probability of a link in a second, independent
        meeting. For a node and itself it is 0.

        Parameters
        ----------
        pairs : DataFrame or list of (source, target), optional
            Given as `held_out` is to `fit`. By default, all pairs.

        Returns
        -------
        ndarray of shape (n_pairs,), or (D, D) for all pairs
            The probabilities of a link from the source, or row, to the target.
        """
        check_is_fitted(self)
        thetas = self.membership_samples_
        states = zip(thetas, self.block_probs_samples_, strict=True)
        if pairs is None:
            total = sum(theta @ phi @ theta.T for theta, phi in states)
            return np.where(np.eye(len(self.nodes_), dtype=bool), 0, total / len(thetas))
        i, j = locate(pairs, self.nodes_)
        total = sum(((theta @ phi)[i] * theta[j]).sum(axis=1) for theta, phi in states)
        return np.where(i == j, 0, total / len(thetas))

    def score(self, pairs: pd.DataFrame, y: Any = None) -> float:
        """Average the log probabilities of held-out outcomes.

        Parameters
        ----------
        pairs : DataFrame
            With the columns `source`, `target` and `link`, as `sample_pairs` gives it.
        y : None
            Ignored.

        Returns
        -------
        float
            In nats a pair. Higher is better.
        """
        check_is_fitted(self)
        is_table = isinstance(pairs, pd.DataFrame) and "link" in pairs and len(pairs)
        if not is_table or not ((pairs["link"] == 0) | (pairs["link"] == 1)).all():
            raise ValueError("pairs must be a table with rows of source, target and link (1 or 0).")
        probability = self.predict_proba(pairs)
        return float(np.log(np.where(pairs["link"], probability, 1 - probability)).mean())

    @property
    def adjacency_(self) -> NDArray[np.float32]:
        """D x D: the network as it was fitted, with NaN for each unobserved pair."""
        links = self._sampler.network.links
        return np.where(links == UNOBSERVED, np.float32("nan"), links)

    @property
    def assignments_(self) -> NDArray[np.int32]:
        """The chain's two current roles for each observed pair, row by row; if undirected, i < j.

        The chain may have swapped its groups' numbers since `membership_` fixed them.
        """
        return super().assignments_

    def _first_roles(
        self, network: Network, n_groups: int, assignments: Any, rng: np.random.Generator
    ) -> NDArray[np.uint8]:
        roles = np.zeros((*network.links.shape, 2), np.uint8)
        if assignments is not None:
            observed = network.each_pair_once() >= 0
            z = checks.assignments(np.ravel(assignments), 2 * observed.sum(), n_groups)
            roles[observed] = z.reshape(-1, 2)
        elif self.init == "spectral":
            groups = spectral_groups(network, n_groups, rng)
            roles[..., 0], roles[..., 1] = groups[:, None], groups
        else:
            roles[:] = rng.integers(n_groups, size=roles.shape, dtype=np.uint8)
        return roles

    def _publish(self) -> None:
        self.alpha_ = self._sampler.alpha

    def _describe(self, small: bool) -> dict[str, Any]:
        tree = super()._describe(small)
        tree["fitted"]["nodes_"] = self.nodes_.tolist()
        return tree

    def _restore(self, tree: dict[str, Any]) -> None:
        names = list(_as_tuples(tree["fitted"]["nodes_"]))
        tree["fitted"]["nodes_"] = pd.Index(names, tupleize_cols=False)
        super()._restore(tree)
        self.within, self.between = _as_tuples(self.within), _as_tuples(self.between)

    def _check_chain(self) -> None:
        if len(self.nodes_) != len(self._sampler.network.links):
            raise ValueError("nodes_ must have a name for each node of the network.")

    def _restore_sampler(self, state: dict[str, Any]) -> RoleSampler:
        links = state["links"]
        network = read_network(np.ma.masked_equal(links, UNOBSERVED), self.directed_)
        roles, prior = state["roles"], state["block_prior"]
        n_groups = checks.whole_number("n_groups", prior.shape[1], 1, MAX_GROUPS)
        prior = checks.prior("block_prior", prior.ravel(), 2 * n_groups**2, "outcome")
        roles = checks.assignments(roles.ravel(), 2 * links.size, n_groups)
        roles = roles.astype(np.uint8).reshape(*links.shape, 2)
        alpha = checks.number("alpha", self.alpha_), bool(state["learns_alpha"])
        priors = *alpha, prior.reshape(2, n_groups, n_groups)
        rng = np.random.default_rng()  # `restore` sets its state
        sampler = RoleSampler(network, roles, *priors, state["node_moves"], rng)
        sampler.restore(state)
        return sampler


def _as_tuples(value: Any) -> Any:
    """A file holds tuples as lists or arrays."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
