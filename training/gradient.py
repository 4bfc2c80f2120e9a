"""A graph that gives the gradient of the loss, so that the plugin can learn without torch."""

from collections import defaultdict

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

LOGITS = "maps"
# The deepest stage has three quarters of the weights. Leaving it alone saves time.
FROZEN = "detector.down.3."


class Backward:
    """Adds the nodes of backpropagation to a graph of Conv, Relu, Add and nearest Resize."""

    def __init__(self, forward: onnx.GraphProto) -> None:
        self.shapes = {tensor.name: list(tensor.dims) for tensor in forward.initializer}
        self.nodes: list[NodeProto] = []
        self.gradients: dict[str, list[str]] = defaultdict(list)  # the parts that sum to each

    def op(self, kind: str, *inputs: str, **attributes: object) -> str:
        output = f"gradient{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, values: object, dtype: type = np.int64) -> str:
        return self.op("Constant", value=numpy_helper.from_array(np.array(values, dtype)))

    def through(self, node: NodeProto, *, is_first: bool) -> None:
        parts = self.gradients.pop(node.output[0])
        gradient = parts[0] if len(parts) == 1 else self.op("Sum", *parts)
        source = node.input[0]
        match node.op_type:
            case "Relu":
                is_active = self.op("Sign", node.output[0])
                self.gradients[source].append(self.op("Mul", gradient, is_active))
            case "Add":
                for addend in node.input:
                    self.gradients[addend].append(gradient)
            case "Resize":
                mean = self.op("AveragePool", gradient, kernel_shape=[2, 2], strides=[2, 2])
                self.gradients[source].append(self.op("Mul", mean, self.constant(4, np.float32)))
            case "Conv":
                if not node.input[1].startswith(FROZEN):
                    self._to_weights(node, gradient)
                if not is_first:
                    self.gradients[source].append(self._to_input(node, gradient))
            case other:
                raise ValueError(f"{other} has no gradient here")

    def _geometry(self, node: NodeProto) -> tuple[int, int, int]:
        """A convolution's side, stride and padding."""
        found = {one.name: helper.get_attribute_value(one) for one in node.attribute}
        return found["kernel_shape"][0], found["strides"][0], found["pads"][0]

    def _to_input(self, node: NodeProto, gradient: str) -> str:
        side, stride, pad = self._geometry(node)
        weight = node.input[1]
        if stride > 1:
            extra = [2 * pad + stride - side] * 2
            options = {"strides": [stride] * 2, "pads": [pad] * 4, "output_padding": extra}
            return self.op("ConvTranspose", gradient, weight, **options)
        starts, ends, axes, steps = map(self.constant, ([-1, -1], [-99, -99], [2, 3], [-1, -1]))
        flipped = self.op("Slice", weight, starts, ends, axes, steps)
        return self.op(
            "Conv", gradient, self.op("Transpose", flipped, perm=[1, 0, 2, 3]), pads=[pad] * 4
        )

    def _to_weights(self, node: NodeProto, gradient: str) -> None:
        """One product of matrices for each tap. As a convolution, it takes far longer."""
        side, stride, pad = self._geometry(node)
        source, weight, bias = node.input
        _, inputs, *_ = self.shapes[weight]
        by_output = self.op("Transpose", gradient, perm=[1, 0, 2, 3])
        by_output = self.op("Reshape", by_output, self.constant([0, -1]))
        padded = self.op("Transpose", source, perm=[0, 2, 3, 1])
        padded = self.op("Pad", padded, self.constant([0, pad, pad, 0] * 2))
        taps = []
        for start in np.ndindex(side, side):
            ends = [(index + 1 - side) or 2**30 for index in start]
            limits = map(self.constant, (start, ends, [1, 2], [stride] * 2))
            pixels = self.op(
                "Reshape", self.op("Slice", padded, *limits), self.constant([-1, inputs])
            )
            taps.append(
                self.op("Unsqueeze", self.op("MatMul", by_output, pixels), self.constant([2]))
            )
        shape = self.constant([-1, inputs, side, side])
        self.gradients[weight].append(self.op("Reshape", self.op("Concat", *taps, axis=2), shape))
        self.gradients[bias].append(self.op("ReduceSum", by_output, self.constant([1]), keepdims=0))


def _needed_for(graph: onnx.GraphProto, output: str) -> list[NodeProto]:
    needed = {output}
    nodes = []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.append(node)
    return nodes[::-1]


def gradient_graph(float_network: bytes) -> bytes:
    """It takes ``image``, the ``wanted`` maps, the ``importance`` of each of their values, and the
    weights. For each weight that is trained it gives ``NAME.gradient``, of the cross entropy.
    """
    model = onnx.load_from_string(float_network)
    forward = _needed_for(model.graph, LOGITS)
    backward = Backward(model.graph)
    errors = backward.op("Sub", backward.op("Sigmoid", LOGITS), "wanted")
    backward.gradients[LOGITS].append(backward.op("Mul", errors, "importance"))
    first = [node.op_type for node in forward].index("Conv")
    for node in reversed(forward[first:]):
        if node.output[0] in backward.gradients:
            backward.through(node, is_first=node is forward[first])

    trained = {name: f"{name}.gradient" for name in backward.gradients}
    named = [
        helper.make_node("Identity", backward.gradients[name], [trained[name]]) for name in trained
    ]
    weights = [name for node in forward for name in node.input if name in backward.shapes]

    def values(names: list[str]) -> list[onnx.ValueInfoProto]:
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]

    inputs = values(["image", "wanted", "importance", *weights])
    graph = helper.make_graph(
        [*forward, *backward.nodes, *named], "gradient", inputs, values([*trained.values()])
    )
    made = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    return made.SerializeToString()
