import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tmlib import sample_pairs, synthetic
from tmlib.families.mmsb.network import read_network

A = np.array([[0, 1, 0], [0, 0, 1], [1, 1, 0]])
LINKS = A - np.eye(3, dtype=int)
NAMES = ["c", "a", "b"]
TABLE = pd.DataFrame(A, NAMES, NAMES)
FORMS = [list, np.asfortranarray, pd.DataFrame, nx.DiGraph, sparse.coo_array, sparse.csc_matrix]


@pytest.mark.parametrize("form", [*FORMS, np.bool_, np.float32])
def test_every_form_gives_one_network_and_self_links_are_ignored(form):
    network = read_network(form(A + np.diag([1, 0, 1])))
    np.testing.assert_array_equal(network.links, LINKS)
    assert network.directed and list(network.nodes) == [0, 1, 2]


@pytest.mark.parametrize(
    "named",
    [
        TABLE,
        TABLE[sorted(NAMES)],
        TABLE.reset_index(drop=True),
        TABLE.set_axis(range(3), axis=1),
        TABLE.set_axis(pd.CategoricalIndex(NAMES))[sorted(NAMES)],
        TABLE.astype("Int64"),
        nx.from_pandas_adjacency(TABLE, nx.DiGraph),
    ],
)
def test_names_and_their_order_are_kept(named):
    network = read_network(named)
    np.testing.assert_array_equal(network.links, LINKS)
    assert list(network.nodes) == NAMES


def test_numbered_nodes_survive_a_csv_file():
    text = pd.DataFrame(A, [7, 5, 6], [7, 5, 6])[[5, 6, 7]].to_csv()
    network = read_network(pd.read_csv(io.StringIO(text), index_col=0))
    np.testing.assert_array_equal(network.links, LINKS)
    assert list(network.nodes) == [7, 5, 6]


def test_direction_follows_the_graph_or_the_symmetry():
    both = (A | A.T).astype(float)
    assert not read_network(both).directed
    assert read_network(both, directed=True).directed
    assert read_network(nx.DiGraph(both)).directed
    assert not read_network(nx.DiGraph(both), directed=False).directed
    np.testing.assert_array_equal(read_network(nx.Graph(A)).links, read_network(both).links)
    with pytest.raises(ValueError, match=r"\('c', 'a'\) differs"):
        read_network(TABLE, directed=False)
    both[0, 1] = np.nan  # read as directed, its twin would give the answer away
    with pytest.raises(ValueError, match="NaNs included"):
        read_network(both)


def test_weights_and_parallel_edges_are_one_link_with_a_warning():
    for graph in nx.Graph([(0, 1, {"weight": 3})]), nx.MultiGraph([(0, 1), (1, 0)]):
        with pytest.warns(UserWarning, match="any edge is one link"):
            assert read_network(graph).links.tolist() == [[-1, 1], [1, -1]]


def test_every_way_to_hide_a_pair():
    hidden, expected = np.zeros((3, 3), bool), LINKS.copy()
    hidden[2, 0], expected[2, 0] = True, -1
    given = A.astype(np.int8)
    for network in (
        read_network(np.where(hidden, np.nan, A)),
        read_network(np.ma.array(A, mask=hidden)),
        read_network(TABLE.astype("Int64").mask(hidden)),
        read_network(TABLE, held_out=[("b", "c")]),
        read_network(given, held_out=np.argwhere(hidden)),
    ):
        np.testing.assert_array_equal(network.links, expected)
    np.testing.assert_array_equal(given, A)
    assert read_network(A | A.T, held_out=[(2, 0)]).links[0, 2] == -1


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (2 * A, "Row 0, column 1 holds 2.*adjacency > 0"),
        (-A, "holds -1"),
        (np.where(A, np.inf, 0), "holds inf"),
        (sparse.coo_array(([1, 1], ([0, 0], [1, 1])), (2, 2)), "holds 2"),
        (A[:2], "square"),
        ([[0]], "at least 2"),
        (nx.Graph(), "at least 2"),
        (None, "square"),
        (A.astype(str), "numbers"),
        (TABLE.rename(columns={"a": "z"}), "no column is 'a'"),
        (pd.crosstab(pd.Series([0, 1, 2]), pd.Series([1, 2, 3])), "no column is '0'"),
        (pd.DataFrame(A, list("aab"), list("aab")), "Two nodes have the name 'a'"),
        (sparse.coo_array((10**6, 10**6)), "limit is 5,000 nodes"),
        (nx.empty_graph(5001), "limit is 5,000 nodes"),
    ],
)
def test_bad_networks_are_refused(bad, message):
    with pytest.raises(ValueError, match=message):
        read_network(bad)


@pytest.mark.parametrize("pairs", [[(0, 3)], [(0, -1)], [0, 1], A > 0, 0.1, pd.DataFrame(A)])
def test_bad_pairs_are_refused(pairs):
    with pytest.raises(ValueError, match="no node named|source"):
        read_network(A, held_out=pairs)


@pytest.mark.parametrize("directed", [True, False])
def test_sampled_pairs_are_distinct_and_true(directed):
    adjacency = synthetic.network(20, directed=directed).adjacency
    pairs = sample_pairs(adjacency, 0.5, random_state=0)
    assert len(pairs.drop_duplicates()) == (190 if directed else 95)
    assert (adjacency[pairs["source"], pairs["target"]] == pairs["link"]).all()
    assert (pairs["source"] > pairs["target"]).any() == directed
    assert pairs.equals(sample_pairs(adjacency, 0.5, random_state=0))
    with pytest.raises(ValueError, match="share"):
        sample_pairs(adjacency, 10)
