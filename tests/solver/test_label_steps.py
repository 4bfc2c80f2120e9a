"""The label steps at fixed means, against brute force."""

import itertools
from functools import cache

import numpy as np
import pytest

import napari_epartition as ep
from napari_epartition.solver import expansion, fast

NODES = 8


@cache
def every_partition():
    found = [(0,)]
    for _ in range(NODES - 1):
        found = [(*labels, new) for labels in found for new in range(max(labels) + 2)]
    return np.array(found)


def random_graph(seed):
    rng = np.random.default_rng(seed)
    pairs = np.array(list(itertools.combinations(range(NODES), 2)), np.int32)
    edges = pairs[rng.random(len(pairs)) < rng.uniform(0.3, 1)]
    return edges, rng.integers(-9, 10, len(edges)).astype(float)


def cost(edges, costs, labels):
    return (labels[..., edges[:, 0]] != labels[..., edges[:, 1]]) @ costs


@pytest.mark.parametrize(
    ("step", "share"),
    [
        (lambda edges, costs: ep.multicut(edges, costs, n_nodes=NODES), 0.95),
        (lambda edges, costs: expansion.solve(8, NODES, edges, costs, None), 0.8),
    ],
    ids=["fast", "expansion"],
)
def test_reaches_the_optimum_on_most_small_graphs(step, share):
    graphs = map(random_graph, range(200))
    gaps = np.array([cost(*g, step(*g)) - cost(*g, every_partition()).min() for g in graphs])
    assert gaps.min() == 0
    assert np.mean(gaps == 0) >= share


def test_thorough_search_mends_what_the_default_misses(monkeypatch):
    monkeypatch.setattr(fast, "SEARCH_ROUNDS", (10, 60))
    for graph in map(random_graph, range(100)):
        labels = ep.multicut(*graph, n_nodes=NODES, thorough=True)
        assert cost(*graph, labels) == cost(*graph, every_partition()).min()


def test_a_qpbo_move_never_loses_and_is_mostly_the_best_move():
    takes = np.array(list(itertools.product((False, True), repeat=NODES)))
    best = []
    for seed in range(200):
        graph, labels = random_graph(seed), np.random.default_rng(seed).integers(4, size=NODES)
        moved = expansion.expand(*graph, labels, 2)
        assert ((moved == labels) | (moved == 2)).all()
        assert cost(*graph, moved) <= cost(*graph, labels)
        best.append(cost(*graph, moved) == cost(*graph, np.where(takes, 2, labels)).min())
    assert np.mean(best) >= 0.85


def test_the_fast_step_is_never_worse_than_its_start():
    for seed in range(100):
        graph = random_graph(seed)
        start = every_partition()[np.argsort(cost(*graph, every_partition()))[seed % 3]]
        assert cost(*graph, fast.solve(NODES, *graph, start)) <= cost(*graph, start)


def test_a_star_keeps_exactly_its_attracting_leaves():
    costs = np.random.default_rng(0).normal(size=200_000)
    labels = ep.multicut(np.c_[np.zeros(len(costs), int), 1 + np.arange(len(costs))], costs)
    assert np.array_equal(labels[1:] == labels[0], costs > 0)
