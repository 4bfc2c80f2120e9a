import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_epartition.graph.borders import border_graph
from napari_epartition.graph.superpixels import basins
from scenes import is_fresh


def test_basins_meet_on_the_crest_and_leave_out_nan():
    relief = np.array([[[1, 0, 1, 3, 2, 0, np.nan, 5]]], np.float32)
    assert basins(relief, np.ones(3)).ravel().tolist() == [1, 1, 1, 1, 2, 2, 0, 3]


@given(st.tuples(*[st.integers(1, 9)] * 3), st.integers(1, 5))
def test_basins_are_connected_even_on_plateaus(shape, levels):
    relief = np.random.default_rng(0).integers(levels, size=shape).astype(np.float32)
    nodes = basins(relief, np.array([2.0, 1, 1]))
    assert nodes.min() == 1
    assert is_fresh(nodes)


def test_a_border_has_its_physical_area_and_the_mean_of_the_higher_side():
    nodes = np.array([[[1, 2], [1, 2]], [[3, 3], [3, 3]]], np.int32)
    boundary = np.array([[[0.2, 0.4], [0.8, 0.0]], [[0.0, 0.0], [0.0, np.nan]]], np.float32)
    graph = border_graph(nodes, boundary, np.array([4.0, 1, 1]))
    assert graph.edges.tolist() == [[1, 2], [1, 3], [2, 3]]
    assert graph.lengths.tolist() == [8, 2, 1]
    assert graph.weights == pytest.approx([0.6, 0.5, 0.4])
