"""Pieces of ONNX graphs that several rewrites need."""

import numpy as np
from onnx import NodeProto, helper, numpy_helper


def reshaping(source: str, shape: list[int], target: str) -> list[NodeProto]:
    """In ``shape``, 0 keeps a length, and -1 takes the rest."""
    value = numpy_helper.from_array(np.array(shape, np.int64))
    return [
        helper.make_node("Constant", [], [f"{target}/shape"], value=value),
        helper.make_node("Reshape", [source, f"{target}/shape"], [target]),
    ]
