from dataclasses import replace

import numpy as np

from napari_epartition.models import weights
from napari_epartition.models.model import BUILT_IN, Model, built_in


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in BUILT_IN.iterdir()) < 15e6


def test_no_sum_of_two_products_can_saturate_16_bits():
    """That is how CPUs without VNNI multiply bytes."""
    arrays = built_in().detector.tensors.values()
    kernels = [array.astype(int) for array in arrays if array.dtype == np.int8 and array.ndim == 4]
    assert len(kernels) > 20
    assert 2 * 255 * max(abs(kernel).max() for kernel in kernels) < 2**15


def test_other_weights_have_another_name(tmp_path):
    built_in().save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    assert loaded.name == built_in().name
    borders = loaded.borders._replace(output_bias=loaded.borders.output_bias + np.ones(()))
    assert replace(loaded, borders=borders).name != built_in().name


def test_trained_weights_are_rounded_without_overflow():
    tensors = built_in().detector.tensors
    floats = {name: 1.7 * array for name, array in weights.as_floats(tensors).items()}
    rounded = weights.with_floats(tensors, floats)
    for name, array in weights.as_floats(rounded).items():
        assert np.abs(array - floats[name]).max() <= np.abs(floats[name]).max() / 100
    assert max(np.abs(one).max() for one in rounded.values() if one.dtype == np.int8) <= 64
