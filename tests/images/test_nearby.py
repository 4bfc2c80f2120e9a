import numpy as np
import pytest
from scipy import ndimage

from napari_epartition.images.nearby import highest_nearby, lowest_nearby
from napari_epartition.images.signal import block_sums


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (2, 1, 30, 17), (3, 4, 40)])
@pytest.mark.parametrize("reach", [0, 1, 4])
def test_the_extremes_are_those_of_scipy(shape, reach):
    values = np.random.default_rng(0).standard_normal(shape, np.float32)
    window = {"size": 2 * reach + 1, "axes": (-2, -1)}
    for planes in (values, values > 1, values > -1):
        highest = ndimage.maximum_filter(planes, **window)
        assert np.array_equal(highest_nearby(planes, reach), highest)
        lowest = ndimage.minimum_filter(planes, **window)
        assert np.array_equal(lowest_nearby(planes, reach), lowest)


def test_block_sums_drop_what_is_left_over():
    planes = np.arange(2 * 7 * 11).reshape(2, 7, 11)
    expected = planes[:, :6, :9].reshape(2, 2, 3, 3, 3).sum((2, 4))
    assert np.array_equal(block_sums(planes, 3), expected)
