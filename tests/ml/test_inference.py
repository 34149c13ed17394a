import gzip
from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edalib import Categorical, optimize
from edalib.ml.elimination import min_fill, moral, triangulation
from edalib.ml.explanation import abduction
from edalib.ml.networks import Network, random_network, read_bif
from edalib.study import data

# The parents of `wet` are listed in another order than they are declared, and so are its rows.
GARDEN = """network garden {
}
variable rain {
  type discrete [ 2 ] { no, yes };
}
variable hose {
  type discrete [ 3 ] { <5, 5-12, 12+ };
}
variable wet {
  type discrete [ 2 ] { dry, damp/wet };
}
probability ( rain ) {
  table 0.8, 0.2;
}
probability ( hose | rain ) {
  (yes) 0.9, 0.1, 0.0;
  (no) 0.2, 0.3, 0.5;
}
probability ( wet | hose, rain ) {
  (<5, no) 1.0, 0.0;
  (5-12, no) 0.6, 0.4;
  (12+, no) 0.3, 0.7;
  (<5, yes) 0.2, 0.8;
  (5-12, yes) 0.1, 0.9;
  (12+, yes) 0.0, 1.0;
}
"""


@pytest.fixture
def read(tmp_path):
    def reader(text, pack=bytes):
        (tmp_path / "garden.bif").write_bytes(pack(text.encode()))
        return read_bif(tmp_path / "garden.bif")

    return reader


def shaped(arcs, sizes):
    parents = nx.to_numpy_array(nx.DiGraph(arcs), range(len(sizes)), bool).T
    return Network(names=tuple(range(len(sizes))), space=Categorical.each(sizes), parents=parents)


def everything(sizes):
    return np.array(list(product(*map(range, sizes))))


@pytest.mark.parametrize(
    "saved", [GARDEN, "\ufeff" + GARDEN.replace("\n", " \r\n"), GARDEN.rstrip() + " // the end"]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_gives_its_states_arcs_and_probabilities(read, saved, pack):
    garden = read(saved, pack)
    assert garden.space.labels[1] == ("<5", "5-12", "12+")
    assert set(garden.graph().edges) == {("rain", "hose"), ("rain", "wet"), ("hose", "wet")}
    case = {"wet": ["damp/wet"], "rain": ["no"], "hose": ["12+"]}
    assert garden.log_likelihood(case) == pytest.approx(np.log(0.8 * 0.5 * 0.7))
    assert (garden.cases(5000, seed=0)["wet"] == "dry").mean() == pytest.approx(0.462, abs=0.02)


@pytest.mark.parametrize(
    "broken",
    [
        GARDEN[:-60],
        GARDEN.replace("0.8, 0.2", "0.8, 0.8"),
        GARDEN.replace("0.8, 0.2", "1.2, -0.2"),
        GARDEN.replace("(yes) 0.9", "(maybe) 0.9"),
        GARDEN.replace("  (12+, no) 0.3, 0.7;\n", ""),
        GARDEN.replace("( rain )", "( rain | wet )").replace("0.8, 0.2", "0.8, 0.8, 0.2, 0.2"),
        "a,b\n1,2\n",
    ],
    ids=["cut", "sum", "negative", "state", "row", "cycle", "csv"],
)
def test_a_broken_file_is_refused_by_name(read, broken):
    with pytest.raises(ValueError, match=r"garden\.bif"):
        read(broken)


def test_the_surveys_figure_weighs_log2_255():
    network = shaped([(0, 1), (0, 2), (0, 3), (1, 3), (3, 4), (3, 5)], range(2, 8))
    problem, order = triangulation(network, simplicial=False), [0, 4, 2, 3, 1, 5]
    assert problem(order) == pytest.approx(np.log2(255))
    assert problem.decode(order) == [(0, 1, 2, 3), (1, 3, 5), (3, 4)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("simplicial", [False, True])
def test_the_cliques_are_those_of_a_chordal_graph_that_holds_the_moral_one(seed, simplicial):
    network = random_network(14, max_parents=2 + seed % 2, seed=seed)
    problem = triangulation(network, simplicial=simplicial)
    orders = problem.space.sample(6, np.random.default_rng(seed))
    for order, weight in zip(orders, problem.function(orders)):
        cliques = problem.decode(order)
        graph = nx.compose_all(map(nx.complete_graph, cliques))
        assert nx.is_chordal(graph)
        assert all(graph.has_edge(*edge) for edge in nx.moral_graph(network.graph()).edges)
        assert sorted(map(sorted, cliques)) == sorted(map(sorted, nx.find_cliques(graph)))
        sizes = [network.space.cardinalities[network.index(own)].prod() for own in cliques]
        assert 2**weight == pytest.approx(sum(sizes))


def test_taking_simplicial_variables_first_keeps_the_optimum_and_helps_other_orders():
    network = shaped(
        [(0, 1), (1, 2), (2, 3), (0, 4), (4, 5), (5, 3), (3, 6)], [2, 5, 3, 2, 4, 2, 3]
    )
    orders = np.array(list(permutations(range(7))))
    plain, eager = (triangulation(network, simplicial=s).function(orders) for s in (False, True))
    assert eager.min() == plain.min() and eager.mean() < plain.mean()


@pytest.mark.parametrize("seed", range(5))
def test_no_simplicial_variable_is_overlooked(seed):
    network = random_network(30, max_parents=3, seed=seed)
    plain, eager = (triangulation(network, simplicial=s) for s in (False, True))
    for order in plain.space.sample(10, np.random.default_rng(seed)):
        graph = nx.from_numpy_array(moral(network.parents))
        taken = []
        while graph:
            simplicial = (v for v in graph if graph.degree(v) < 2 or nx.clustering(graph, v) == 1)
            taken.append(next(simplicial, next(v for v in order if v in graph)))
            graph.add_edges_from(permutations(graph[taken[-1]], 2))
            graph.remove_node(taken[-1])
        assert eager(order) == pytest.approx(plain(taken))


def test_min_fill_adds_no_edge_to_a_tree_of_cliques():
    network = shaped([(0, 1), (0, 2), (0, 3), (1, 3), (3, 4), (3, 5)], range(2, 8))
    order = min_fill(moral(network.parents))
    assert 2 ** triangulation(network, simplicial=False)(order) == pytest.approx(30 + 8 + 30 + 35)


@pytest.mark.parametrize("name", ["child", "insurance", "hailfinder", "water"])
def test_the_default_reaches_the_published_optimum(name):
    if not data.available(name):
        pytest.skip("the benchmark files are not at hand")
    result = optimize(triangulation(read_bif(data.file(name))), max_evaluations=20_000, seed=0)
    assert round(2**result.fun) == data.manifest().loc[name, "best_known"]


@pytest.mark.parametrize("seed", range(6))
def test_abduction_equals_sums_over_the_whole_joint_distribution(seed):
    network = random_network(9, max_states=3, seed=seed)
    sizes, evidence = network.space.cardinalities, {"X7": 1, "X8": 0} if seed else {}
    joint = np.exp(network.log_density(everything(sizes))).reshape(sizes)
    joint = joint[..., 1, 0] if seed else joint.sum(axis=(7, 8))
    exact = joint.sum(axis=(3, 4, 5, 6)).transpose(2, 0, 1) / joint.sum()
    problem = abduction(network, ["X2", "X0", "X1"], evidence)
    np.testing.assert_allclose(np.exp(problem.function(everything(exact.shape))), exact.ravel())
    best = problem.decode(optimize(problem, "UMDA", seed=seed).x)
    assert tuple(best.values()) == np.unravel_index(exact.argmax(), exact.shape)


def test_a_long_chain_of_evidence_does_not_underflow():
    network = random_network(1200, max_parents=1, max_states=8)
    case = dict.fromkeys(network.names[2:], 0)
    problem = abduction(network, ["X0"], case)
    assert np.exp(problem.function(everything(problem.space.cardinalities))).sum() == pytest.approx(
        1
    )


def test_abduction_names_states_and_refuses_wrong_questions(read):
    garden = read(GARDEN)
    problem = abduction(garden, ["rain", "hose"], {"wet": "dry"})
    assert problem.decode([1, 2]) == {"rain": "yes", "hose": "12+"} and problem([1, 2]) == -np.inf
    for explain, evidence, cause in [
        (["snow"], {}, "'snow' is not among the network's variables"),
        (["rain"], {"wet": 1}, "states of wet: 'dry'"),
        (["rain"], {"rain": "no"}, "none observed"),
        ([], {}, "at least one"),
        (["wet"], {"rain": "yes", "hose": "12+"}, "no chance"),
    ]:
        with pytest.raises(ValueError, match=cause):
            abduction(garden, explain, evidence)


@given(
    st.integers(0, len(GARDEN)), st.integers(0, 40), st.sampled_from(["", "9", "nan", "}", "\n"])
)
def test_a_damaged_bif_file_is_a_distribution_or_is_refused(tmp_path_factory, at, lost, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.bif"
    path.write_text(GARDEN[:at] + junk + GARDEN[at + lost :])
    try:
        network = read_bif(path)
    except ValueError as error:
        assert "damaged.bif" in str(error)
    else:
        assert all(np.allclose(table.sum(axis=1), 1) for table in network.tables)


def eliminate(graph, v):
    """Join the neighbours of v and remove it. Returns its clique."""
    clique = {v, *graph[v]}
    graph.add_edges_from(nx.complete_graph(clique).edges)
    graph.remove_node(v)
    return clique


@pytest.mark.parametrize("n", [9, 64, 70])
def test_elimination_agrees_with_networkx_across_words_of_bits(n):
    network = random_network(n, max_parents=2, max_states=2, seed=n)
    order = np.random.default_rng(n).permutation(n)
    graph = nx.from_numpy_array(moral(network.parents))
    cliques = [eliminate(graph, v) for v in order]
    maximal = [own for own in cliques if not any(own < other for other in cliques)]
    weight = triangulation(network, simplicial=False)(order)
    assert 2**weight == pytest.approx(sum(2 ** len(own) for own in maximal))


def test_min_fill_always_takes_the_first_variable_that_needs_the_fewest_edges():
    joined = moral(random_network(30, seed=4).parents)
    graph = nx.from_numpy_array(joined)
    for chosen in min_fill(joined):
        needed = {v: len(list(nx.non_edges(graph.subgraph(graph[v])))) for v in graph}
        assert chosen == min(needed, key=needed.get)
        eliminate(graph, chosen)
    assert not graph
