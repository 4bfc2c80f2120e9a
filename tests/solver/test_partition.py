import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import napari_epartition as ep
from napari_epartition.solver import expansion

SOLVERS = ("fast", "expansion")
CHAIN = np.array([(0, 1), (1, 2), (2, 3), (3, 4)])


def scatter(weights, lengths):
    return (
        (lengths * (weights - np.average(weights, weights=lengths)) ** 2).sum()
        if len(weights)
        else 0
    )


@given(st.integers(0, 10**6), st.integers(2, 40), st.sampled_from(SOLVERS))
def test_the_history_is_the_energy_of_the_labels_and_never_rises(seed, n, solver):
    rng = np.random.default_rng(seed)
    edges = rng.integers(n, size=(3 * n, 2))  # with loops and twins
    weights, lengths = rng.random(3 * n) ** 2, rng.uniform(0.1, 5, 3 * n)
    result = ep.partition(edges, weights, lengths=lengths, solver=solver, n_nodes=n)
    cut = result.labels[edges[:, 0]] != result.labels[edges[:, 1]]
    connect = ~cut & (edges[:, 0] != edges[:, 1])
    last, energies = result.history[-1], [step.energy for step in result.history]
    assert last.energy == pytest.approx(
        sum(scatter(weights[c], lengths[c]) for c in (cut, connect)), abs=1e-9
    )
    assert energies == sorted(energies, reverse=True)
    if cut.any():
        assert (
            last.mean_connect
            < last.mean_cut
            == pytest.approx(np.average(weights[cut], weights=lengths[cut]))
        )
    pieces, _ = connected_components(sparse.coo_array((lengths[~cut], edges[~cut].T), (n, n)))
    assert pieces == last.regions == result.labels.max() + 1
    again = ep.partition(edges, weights, lengths=lengths, solver=solver, n_nodes=n)
    assert np.array_equal(again.labels, result.labels)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-30, 0), (1e30, 0), (1, 1e9), (1, -5)])
def test_a_chain_is_cut_at_its_heavy_edge_in_any_unit(solver, gain, offset):
    result = ep.partition(CHAIN, np.array([0.1, 0.2, 0.9, 0.3]) * gain + offset, solver=solver)
    assert result.labels.tolist() == [0, 0, 0, 1, 1]
    assert result.history[-1][:3] == pytest.approx(
        (0.02 * gain**2, 0.2 * gain + offset, 0.9 * gain + offset), rel=1e-4
    )


@pytest.mark.parametrize("solver", SOLVERS)
def test_equal_weights_cut_nothing_and_lone_nodes_stay_alone(solver):
    result = ep.partition(CHAIN, np.full(4, 0.3), solver=solver, n_nodes=6)
    assert result.labels.tolist() == [0, 0, 0, 0, 0, 1]
    assert result.history[-1].energy == 0
    assert ep.partition([], [], solver=solver, n_nodes=2).labels.tolist() == [0, 1]
    assert len(ep.partition([], [], solver=solver).labels) == 0


def test_a_heavy_edge_that_closes_no_contour_is_not_cut():
    edges = np.column_stack(np.triu_indices(5, 1))
    assert ep.partition(edges, np.r_[1.0, np.zeros(9)]).labels.max() == 0


def test_expansion_starts_from_the_values():
    result = ep.partition(
        CHAIN, [0, 1, 0, 1], solver="expansion", values=[0, 0, 5, 5, 0], n_labels=4
    )
    assert result.labels.tolist() == [0, 0, 1, 1, 2]


@pytest.mark.parametrize("symmetric", [False, True])
def test_a_sparse_matrix_is_its_edge_list_with_stored_zeros(symmetric):
    edges, weights = np.r_[CHAIN, CHAIN[:, ::-1]], np.tile([0.0, 0.2, 0.9, 0.0], 2)
    kept = slice(None if symmetric else 4)
    result = ep.partition(sparse.csr_matrix((weights[kept], edges[kept].T), (6, 6)))
    assert result.labels.tolist() == [0, 0, 0, 1, 1, 2]
    assert result.history[-1] == pytest.approx(
        ep.partition(CHAIN, weights[:4], n_nodes=6).history[-1]
    )


def test_parallel_costs_add_up():
    assert ep.multicut([(0, 1), (1, 0), (1, 2), (2, 1)], [2, -3, -2, 3]).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"weights": [0, np.nan, 0, 0]}, "NaN"),
        ({"weights": [0, np.inf, 0, 0]}, "finite"),
        ({"weights": [0, 1]}, "each of the 4 edges"),
        ({"weights": None}, "missing"),
        ({"edges": CHAIN - 1}, "from -1"),
        ({"n_nodes": 3}, "outside the range 0 to 2"),
        ({"edges": CHAIN * 10**12}, "limit"),
        ({"edges": CHAIN / 2}, "integer"),
        ({"edges": CHAIN.T}, r"shape \(m, 2\)"),
        ({"lengths": [1, 0, 1, 1]}, "above 0"),
        ({"solver": "best"}, "solver"),
        ({"solver": "expansion", "values": [1, 2]}, "values"),
        ({"edges": sparse.eye(2, 3), "weights": None}, "square"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        ep.partition(**{"edges": CHAIN, "weights": [0, 1, 0, 0]} | arguments)


def test_expansion_refuses_a_graph_that_is_too_large():
    nodes = np.arange(expansion.MAX_EDGES + 1)
    with pytest.raises(ValueError, match="too many for solver='expansion'"):
        ep.partition(np.c_[nodes, nodes + 1], nodes % 2, solver="expansion")


def test_expansion_says_how_to_get_its_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "thinqpbo", None)
    with pytest.raises(ImportError, match="pip install thinqpbo"):
        ep.partition([(0, 1), (1, 2)], [0.1, 0.9], solver="expansion")
