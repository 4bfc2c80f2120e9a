import shutil

import numpy as np
import onnx

from napari_epartition.models.model import BORDERS_FILE, BUILT_IN, Model, built_in


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in BUILT_IN.iterdir()) < 15e6


def test_no_sum_of_two_products_can_saturate_16_bits():
    """That is how CPUs without VNNI multiply bytes."""
    tensors = onnx.load_from_string(built_in().detector.network).graph.initializer
    arrays = map(onnx.numpy_helper.to_array, tensors)
    kernels = [array.astype(int) for array in arrays if array.dtype == np.int8 and array.ndim == 4]
    assert len(kernels) > 20
    assert 2 * 255 * max(abs(kernel).max() for kernel in kernels) < 2**15


def test_other_weights_have_another_name(tmp_path):
    folder = shutil.copytree(BUILT_IN, tmp_path / "model")
    assert Model.load(folder).name == built_in().name
    borders = built_in().borders
    changed = borders._replace(output_bias=borders.output_bias + np.ones(()))
    (folder / BORDERS_FILE).write_text(changed.to_json())
    assert Model.load(folder).name != built_in().name
