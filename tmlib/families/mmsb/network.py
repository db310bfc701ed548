"""Read a network from a matrix or a graph, and choose pairs to hold out."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from tmlib import checks
from tmlib.kernels.mmsb import MAX_NODES

UNOBSERVED = -1


class Network(NamedTuple):
    """`links[i, j]` is 1, 0 or UNOBSERVED, which the diagonal always is."""

    links: NDArray[np.int8]
    nodes: pd.Index
    directed: bool

    def each_pair_once(self) -> NDArray[np.int8]:
        """Copy `links`; of an undirected network, only the pairs i < j."""
        links = self.links.copy()
        if not self.directed:
            links[np.tri(len(links), dtype=bool)] = UNOBSERVED
        return links


def read_network(adjacency: Any, directed: bool | str = "auto", held_out: Any = None) -> Network:
    """Validate a network, as `MMSB.fit` describes it."""
    if not checks.is_auto(directed):
        directed = checks.flag("directed", directed)
    nodes = None
    if hasattr(adjacency, "is_multigraph"):  # a networkx graph
        directed = adjacency.is_directed() if directed == "auto" else directed
        adjacency, nodes = _from_graph(adjacency)
    elif isinstance(adjacency, pd.DataFrame):
        adjacency, nodes = _from_table(adjacency)
    links = _as_links(adjacency)
    nodes = pd.RangeIndex(len(links)) if nodes is None else nodes

    if directed == "auto":
        directed = bool(((links == 1) & (links.T == 0)).any())
    if not directed and (differs := links != links.T).any():
        i, j = nodes[list(divmod(differs.argmax(), len(links)))].tolist()
        raise ValueError(
            f"An undirected network must be symmetric, NaNs included, but ({i!r}, {j!r}) differs "
            f"from ({j!r}, {i!r}). Make it symmetric, or set directed=True."
        )
    if held_out is not None:
        i, j = locate(held_out, nodes)
        links[i, j] = UNOBSERVED
        if not directed:
            links[j, i] = UNOBSERVED
    return Network(links, nodes, bool(directed))


def locate(pairs: Any, nodes: pd.Index) -> NDArray[np.intp]:
    """Turn pairs of node names into two rows of positions."""
    if isinstance(pairs, pd.DataFrame):
        if not {"source", "target"} <= set(pairs.columns):
            raise ValueError("A table of pairs needs the columns source and target.")
        pairs = zip(pairs["source"], pairs["target"], strict=True)
    position = {name: i for i, name in enumerate(nodes)}
    try:
        found = [(position[source], position[target]) for source, target in pairs]
    except KeyError as error:
        raise ValueError(f"The network has no node named {error}.") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"Pairs must be a list of (source, target) names: {error}.") from None
    return np.array(found, dtype=np.intp).reshape(-1, 2).T


def sample_pairs(
    adjacency: Any, share: float = 0.1, *, directed: bool | str = "auto", random_state: Any = None
) -> pd.DataFrame:
    """Choose some of a network's observed pairs to hold out, linked or not.

    Parameters
    ----------
    adjacency : array-like of shape (D, D), or a networkx graph
        The network, as for `MMSB.fit`.
    share : float
        The share of the pairs to choose, from 0 to 1.
    directed : "auto" or bool
        As in `MMSB`. An undirected network gives no pair in both orders.
    random_state : int, NumPy generator or None
        The seed.

    Returns
    -------
    DataFrame of shape (n_pairs, 3)
        The columns `source`, `target` and `link` (1 or 0). `MMSB`'s `fit`, `predict_proba` and
        `score` all take it.

    Examples
    --------
    >>> from tmlib import MMSB, sample_pairs, synthetic
    >>> network = synthetic.network(40).adjacency
    >>> pairs = sample_pairs(network, random_state=0)
    >>> model = MMSB(3, n_iter=50, random_state=0).fit(network, held_out=pairs)
    >>> model.predict_proba(pairs).shape == (len(pairs),)
    True
    """
    share = checks.number("share", share, 0, 1)
    network = read_network(adjacency, directed)
    observed = np.flatnonzero(network.each_pair_once() >= 0)
    chosen = checks.seed(random_state).choice(observed, round(share * observed.size), replace=False)
    i, j = np.divmod(np.sort(chosen), len(network.nodes))
    link = network.links[i, j].astype(int)
    return pd.DataFrame({"source": network.nodes[i], "target": network.nodes[j], "link": link})


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1] or shape[0] < 2:
        raise ValueError(
            f"A network is a square matrix or a graph, of at least 2 nodes, not of shape {shape}."
        )
    if shape[0] > MAX_NODES:
        raise ValueError(
            f"{shape[0]:,} nodes make {shape[0] * (shape[0] - 1):,} pairs, and a sweep visits "
            f"every pair, linked or not. The limit is {MAX_NODES:,} nodes."
        )


def _from_graph(graph: Any) -> tuple[NDArray[np.bool_], pd.Index]:
    _check_shape((len(graph), len(graph)))
    nodes = pd.Index(list(graph), tupleize_cols=False)
    links = np.zeros((len(graph), len(graph)), bool)
    i, j = locate(graph.edges(), nodes)
    links[i, j] = True
    weighted = any(weight != 1 for *_, weight in graph.edges(data="weight", default=1))
    if weighted or links.sum() < i.size:
        warnings.warn(
            "The graph has weights or parallel edges. They are ignored: any edge is one link.",
            stacklevel=5,
        )
    return links if graph.is_directed() else links | links.T, nodes


def _from_table(table: pd.DataFrame) -> tuple[NDArray[np.float64], pd.Index]:
    _check_shape(table.shape)
    rows, columns = (axis.to_flat_index() for axis in table.axes)
    for side, other in (rows, columns), (columns, rows):
        if side.equals(pd.RangeIndex(len(table))) and other.dtype.kind not in "iuf":
            rows = columns = other  # only one side has names
    names, headings = rows.map(str), columns.map(str)  # a CSV file's header is read as text
    if not names.is_unique:
        raise ValueError(f"Two nodes have the name {names[names.duplicated()][0]!r}.")
    if alone := set(names) - set(headings):
        raise ValueError(f"Rows and columns must name the same nodes: no column is {min(alone)!r}.")
    return table.iloc[:, headings.get_indexer(names)].astype(float).to_numpy(), rows


def _as_links(matrix: Any) -> NDArray[np.int8]:
    _check_shape(np.shape(matrix))  # before a sparse matrix is made dense
    values = matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
    if values.dtype.kind not in "biuf":
        raise ValueError(f"An adjacency matrix must hold numbers, not {values.dtype}.")
    unobserved = np.isnan(values) | np.eye(len(values), dtype=bool)
    if np.ma.isMaskedArray(matrix):
        unobserved |= matrix.mask
    if (wrong := (values != 0) & (values != 1) & ~unobserved).any():
        i, j = divmod(wrong.argmax(), len(values))
        raise ValueError(
            f"Row {i}, column {j} holds {values[i, j]}, but a pair is 1, 0, or NaN if unobserved. "
            "The model has no weights: say which count as links, as in `adjacency > 0`."
        )
    links = (values == 1).astype(np.int8, order="C")
    links[unobserved] = UNOBSERVED
    return links
