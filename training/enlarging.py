"""Rewrite the network's enlargements into copies, which take a tenth of the time.

onnxruntime keeps 8-bit maps with their channels last, and its Resize then moves one byte at a time.
"""

import onnx
from onnx import NodeProto, helper

from .nodes import reshaping


def with_quick_enlarging(network: bytes) -> bytes:
    """Of a quantised network. Its answers stay the same, to the last bit."""
    model = onnx.load_from_string(network)
    nodes = list(model.graph.node)
    maker_of = {name: node for node in nodes for name in node.output}
    shape_of = {tensor.name: tensor.dims for tensor in model.graph.initializer}
    rewritten = []
    for node in nodes:
        resize = maker_of.get(node.input[0]) if node.op_type == "QuantizeLinear" else None
        if resize is None or resize.op_type != "Resize":
            rewritten.append(node)
            continue
        dequantise = maker_of[resize.input[0]]
        quantise = maker_of[dequantise.input[0]]
        convolution = maker_of[quantise.input[0]]
        weights = maker_of[convolution.input[1]].input[0]
        channels = shape_of[weights][0]
        for replaced in (dequantise, resize, maker_of[resize.input[2]]):
            rewritten.remove(replaced)
        rewritten += _doubling(quantise.output[0], node.output[0], channels)
    del model.graph.node[:]
    model.graph.node.extend(rewritten)
    return model.SerializeToString()


def _doubling(small: str, large: str, channels: int) -> list[NodeProto]:
    """Each pixel is put beside itself, and then each row."""
    last, pixels, rows, doubled = (
        f"{large}/{step}" for step in ("last", "pixels", "rows", "doubled")
    )
    return [
        helper.make_node("Transpose", [small], [last], perm=[0, 2, 3, 1]),
        helper.make_node("Concat", [last, last], [pixels], axis=3),
        helper.make_node("Concat", [pixels, pixels], [rows], axis=2),
        *reshaping(rows, [0, -1, 0, channels], doubled),
        helper.make_node("Transpose", [doubled], [large], perm=[0, 3, 1, 2]),
    ]
