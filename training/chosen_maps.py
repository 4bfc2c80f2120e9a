"""Rewrite the network's last layer to give only the maps that are asked for, as chances."""

import onnx
from onnx import NodeProto, TensorProto, helper

from .network import HEADS, MAPS
from .nodes import reshaping

OUTPUT = "maps"
WANTED = "wanted"  # the new input: numbers of maps, which count through all heads


def with_chosen_maps(network: bytes) -> bytes:
    model = onnx.load_from_string(network)
    nodes = list(model.graph.node)
    (last,) = (node for node in nodes if OUTPUT in node.output)
    shape_of = {tensor.name: list(tensor.dims) for tensor in model.graph.initializer}
    features, weight, bias = last.input
    place = nodes.index(last)
    nodes[place : place + 1] = [
        *_chosen_rows(weight, shape_of[weight], "chosen/weight"),
        *_chosen_rows(bias, shape_of[bias], "chosen/bias"),
        helper.make_node("Conv", [features, "chosen/weight", "chosen/bias"], ["chosen/logits"]),
        helper.make_node("Sigmoid", ["chosen/logits"], [OUTPUT]),
    ]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    model.graph.input.append(helper.make_tensor_value_info(WANTED, TensorProto.INT64, ["maps"]))
    (output,) = (one for one in model.graph.output if one.name == OUTPUT)
    output.type.tensor_type.shape.dim[1].dim_param = "channels"
    return model.SerializeToString()


def _chosen_rows(tensor: str, shape: list[int], chosen: str) -> list[NodeProto]:
    return [
        *reshaping(tensor, [len(HEADS) * len(MAPS), -1], f"{chosen}/by_map"),
        helper.make_node("Gather", [f"{chosen}/by_map", WANTED], [f"{chosen}/gathered"]),
        *reshaping(f"{chosen}/gathered", [-1, *shape[1:]], chosen),
    ]
