import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from napari_epartition.images import boxes
from napari_epartition.images.resample import Resampling, smooth

shapes = st.tuples(*[st.integers(1, 30)] * 3)


@given(shapes, shapes, st.integers(1, 12))
def test_every_box_has_the_values_of_the_whole(before, after, side):
    data = np.random.default_rng(0).random(before, np.float32)
    whole = Resampling(before, after)
    expected = whole(data[whole.source])
    for box in boxes.grid(after, (side,) * 3)[::37]:
        part = Resampling(before, after, box)
        assert part(data[part.source]) == pytest.approx(expected[box], abs=1e-5)


@pytest.mark.parametrize("length", [25, 333])
def test_a_ramp_is_not_shifted(length):
    ramp = ((np.arange(100) + 0.5) / 100).astype(np.float32)[None, None]
    resized = Resampling(ramp.shape, (1, 1, length))(ramp).ravel()
    assert resized[8:-8] == pytest.approx(((np.arange(length) + 0.5) / length)[8:-8], abs=1e-4)


def test_smoothing_is_gaussian():
    data = np.random.default_rng(0).random((9, 20, 30), np.float32)
    assert smooth(data, (1, 0, 2)) == pytest.approx(
        ndimage.gaussian_filter(data, (1, 0, 2), mode="nearest", truncate=3), abs=1e-5
    )
